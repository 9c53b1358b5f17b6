#pragma once

#include <optional>
#include <string>

#include "analysis/profile/query.h"

namespace rsvp {

struct MainCode {
  std::string name;
  std::string place;  // "compress, called by autosave"
  double share = 0;
};

// The program's function with the most of what the query selects. Nothing if it has too few samples to tell.
std::optional<MainCode> main_code(const Snapshot& snapshot, const Query& query);

}  // namespace rsvp
