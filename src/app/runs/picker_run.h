#pragma once

#include "app/cli/command_line.h"

namespace rsvp {

// For a command line without a target: the user chooses one in the view, and it is profiled there. Where
// there is to be no view, it throws UsageError with the busiest processes.
void run_with_picker(Options options);

}  // namespace rsvp
