#pragma once

#include <set>
#include <string>

#include "model/ids.h"

namespace rsvp::ui {

struct ProcessesState {
  std::string selected_name;  // one that no process has follows the top row
  ProcessId selected_member;  // none for the row of the name itself
  std::set<std::string> unfolded;
};

}  // namespace rsvp::ui
