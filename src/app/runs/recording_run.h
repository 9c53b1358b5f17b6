#pragma once

#include "app/cli/command_line.h"

namespace rsvp {

// Shows the recording that --open names, or writes reports on it. Throws Error if it cannot start, and
// returns false, having said why, if something failed later.
bool run_on_recording(Options options);

}  // namespace rsvp
