#pragma once

#include "analysis/frames/frame_waits.h"

// Some limiters do not sleep, and poll the clock until the next frame is due.
namespace rsvp {

// Whether the stack polls the clock in a function that is named as a limiter.
bool is_named_spin(const Snapshot& snapshot, StackId stack);
// The call of the program's own that polls the clock; none if the stack does something else.
StackId spin_site_of(const Snapshot& snapshot, StackId stack);

// Adds the time in which the thread may have spun in a limiter, as if it had waited.
void add_spinning(FrameWaits& frame, const Snapshot& snapshot, ThreadId thread, Timestamp begin,
                  Timestamp end);

}  // namespace rsvp
