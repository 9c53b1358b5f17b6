#pragma once

#include <string>

#include "analysis/summary/crash_reason.h"

// How a crash is put into words, the same in the window and in reports.
namespace rsvp {

// "parse (level.cpp:12)", or "strlen, called by parse (level.cpp:12)". Empty if it is not known.
std::string call_place_text(const Snapshot& snapshot, const CallPlace& place);

// "An uncaught C++ exception, thrown in parse (level.cpp:12)", or "SIGSEGV in parse (level.cpp:12)".
std::string crash_text(const Snapshot& snapshot, const Failure& failure);

}  // namespace rsvp
