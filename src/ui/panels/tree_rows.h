#pragma once

#include "ui/panels/detail.h"

namespace rsvp::ui {

// The selected function's tree. Returns how many rows of it fit.
std::size_t draw_tree_rows(Canvas& canvas, const DetailPlace& place, const View& view);

}  // namespace rsvp::ui
