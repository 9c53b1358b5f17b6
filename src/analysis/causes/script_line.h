#pragma once

#include <string>

#include "analysis/causes/findings.h"

namespace rsvp {

// " at level.py:42" if one line of a script has most of the finding's excess, or " from level.py:42" if its
// function is not that script's. Otherwise empty. One line of Python can be a lot of work.
std::string script_line_text(const Snapshot& snapshot, const Episode& episode, const Finding& finding);

}  // namespace rsvp
