#pragma once

#include "app/attachment.h"
#include "app/playback.h"
#include "ui/window.h"

namespace rsvp {

// Null, having said why, if no window can be had.
std::unique_ptr<Window> try_to_open_window(const Options& options);

// Profiles in the window until the user quits. Throws Error.
void run_in_window(Window& window, ChosenTarget& target, const Options& options);
// The same for a recording. A file is shown whole, and a pipe as it comes.
void run_in_window(Window& window, Playback& playback, std::shared_ptr<const PinnedProfile> baseline,
                   const Options& options);

}  // namespace rsvp
