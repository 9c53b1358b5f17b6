#pragma once

#include <optional>
#include <span>

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The right panel, and the row of the list that it is tied to.
struct DetailPlace {
  Box box;
  std::optional<Box> selection;
};

struct DetailFrame {
  Phrase title;
  Phrase keys;
  Phrase count;                       // beside the function's name
  Topic topic = Topic::Stacks;        // of the warnings to show
  std::span<const Warning> warnings;  // besides the profile's
  int name_rows = 3;                  // the most for the full name
};

// The strip, the warnings and the selected function's name. Returns the space that is left, less a margin of
// a character at either side.
Box draw_detail_frame(Canvas& canvas, const DetailPlace& place, const View& view, const DetailFrame& frame);

}  // namespace rsvp::ui
