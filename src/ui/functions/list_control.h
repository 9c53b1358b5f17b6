#pragma once

#include "ui/presenter/control.h"

namespace rsvp::ui {

// The id of a function's spot is the function's. That of any other row is its place.
enum ListSpot : std::uint8_t { FunctionSpot, OtherRowSpot };

// The selection, the search, and how the functions are listed.
Reply control_list(const Input& input, const View& view, ViewState& state);

}  // namespace rsvp::ui
