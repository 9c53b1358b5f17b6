#pragma once

#include "app/runs/attachment.h"

namespace rsvp {

// Profiles without a window, and writes the reports when the run ends. Throws Error if it cannot start, and
// returns false, having said why, if something failed later.
bool run_for_reports(ChosenTarget& target, const Options& options);

}  // namespace rsvp
