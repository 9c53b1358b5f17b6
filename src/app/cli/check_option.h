#pragma once

#include <string>

#include "formats/checks.h"

namespace rsvp {

// Throws UsageError unless it has the form FIGURE < N. Whether there is such a figure shows only in the
// report.
Check parse_check(const std::string& text);

}  // namespace rsvp
