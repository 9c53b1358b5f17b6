#pragma once

#include "ui/panels/parts.h"

namespace rsvp::ui {

// The selected function's callers or callees. Returns how many rows of them fit.
std::size_t draw_tree_rows(Canvas& canvas, Box box, const View& view);

}  // namespace rsvp::ui
