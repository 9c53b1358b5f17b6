#pragma once

#include "analysis/frames/pacing_wait.h"
#include "analysis/frames/seen_frame.h"

// A pause is spare time in which the program had nothing to draw.
namespace rsvp {

// Up to this, a wait may have overrun or be a loop's pace. Beyond it, the program meant to pause.
inline constexpr Duration kLongestPacingWait = std::chrono::milliseconds(110);

bool is_pause(const SpareTime& spare);
// Long waits may be the ticks of a slow loop. Where a toolkit makes them, or a window is seen to change, they
// are more likely those of a blinking cursor.
bool may_be_a_slow_tick(const SeenFrame& frame, const FrameWaits& waits);
// The part of the frame that is left to be late. There must be some spare time.
ClassifiedFrame without_pause(const SeenFrame& frame, const SpareTime& spare, Duration expected);

}  // namespace rsvp
