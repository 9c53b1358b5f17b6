#pragma once

#include "analysis/summary/call_place.h"

namespace rsvp {

// What the stack of a crash shows.
struct CrashReason {
  FatalCall call = FatalCall::None;  // none if it tells no more than the signal does
  CallPlace place;                   // of that call, or else of the signal
};

CrashReason crash_reason(const Snapshot& snapshot, const Failure& failure);

}  // namespace rsvp
