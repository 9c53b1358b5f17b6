#pragma once

#include <memory>

#include "ui/view.h"

namespace rsvp::ui {

struct FlameView {};

// `view` has the new profile, and still the flame graph from before. Null while it is closed.
std::shared_ptr<const FlameView> make_flame_view(const View& view);

}  // namespace rsvp::ui
