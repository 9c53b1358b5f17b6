#pragma once

#include "model/ids.h"

namespace rsvp::ui {

struct ThreadsPageState {
  ThreadId selected;  // none follows the top row
};

}  // namespace rsvp::ui
