#pragma once

#include "ui/panels/parts.h"

namespace rsvp::ui {

// The selected function's tree or source, tied to its row in the list. Returns how many rows of them fit.
std::size_t draw_detail(Canvas& canvas, Box box, const View& view, const std::optional<Box>& selection);

}  // namespace rsvp::ui
