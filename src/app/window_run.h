#pragma once

#include "app/attachment.h"
#include "ui/window.h"

namespace rsvp {

// Null, having said why, if no window can be had.
std::unique_ptr<Window> try_to_open_window(const Options& options);

// Profiles in the window until the user quits. Throws Error.
void run_in_window(Window& window, ChosenTarget& target, const Options& options);

}  // namespace rsvp
