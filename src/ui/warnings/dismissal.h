#pragma once

#include <vector>

#include "model/warning.h"
#include "ui/presenter/view_state.h"

// A dismissed warning is hidden in the live view, and in nothing that is saved from it.
namespace rsvp::ui {

std::vector<Warning> undismissed(std::vector<Warning> warnings, const ViewState& state);

}  // namespace rsvp::ui
