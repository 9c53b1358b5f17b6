#pragma once

#include "app/runs/attachment.h"
#include "app/runs/playback.h"
#include "ui/window.h"

namespace rsvp {

// The window, or else the terminal. Null if the options ask for reports, and, having said why, if neither can
// be had.
std::unique_ptr<Frontend> try_to_open_view(const Options& options);

// Profiles in the view until the user quits. Throws Error.
void run_in_view(Frontend& view, ChosenTarget& target, const Options& options);
// The same for a recording. A file is shown whole, and a pipe as it comes.
void run_in_view(Frontend& view, Playback& playback, std::shared_ptr<const PinnedProfile> baseline,
                 const Options& options);

}  // namespace rsvp
