#pragma once

#include "model/offered_process.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// Cuts the search field off the top of `box`.
void draw_process_search(Canvas& canvas, Box& box, const std::string& search);

void draw_process_titles(Canvas& canvas, const Box& row);
void draw_process_row(Canvas& canvas, const Box& row, const OfferedProcess& process, bool selected);

}  // namespace rsvp::ui
