#pragma once

#include "ui/presenter/view.h"
#include "ui/window.h"

// The keys that change what capture counts. Each returns what the user is to be told.
namespace rsvp::ui {

std::string toggle_frame_function(const ViewServices& services, const View& view, ViewState& state);
std::string toggle_scene(const ViewServices& services, const View& view, ViewState& state);

}  // namespace rsvp::ui
