#pragma once

#include <array>

#include "ui/lanes/lanes_view.h"
#include "ui/toolkit/phrase.h"

namespace rsvp::ui {

// The two lines under the lanes.
using LaneWords = std::array<Phrase, 2>;

// Of what is drawn in a row at that time. None if nothing is.
std::optional<LaneWords> pointed_words(const View& view, const LaneView& lane, int row, Timestamp time,
                                       int columns);

// Of the selected slice, with both stacks if it is a wait or its waker. Without one, the legend.
LaneWords selection_words(const View& view, int columns);

}  // namespace rsvp::ui
