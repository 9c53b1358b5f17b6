#pragma once

#include "ui/presenter/control.h"

namespace rsvp::ui {

// The id of each is the row's key, and its extent is 1 in the outgoing tree.
enum TreeSpot : std::uint8_t { NodeSpot, FoldSpot };

// Which trees are shown, the moves within them, and the way back.
Reply control_trees(const Input& input, const View& view, ViewState& state);

}  // namespace rsvp::ui
