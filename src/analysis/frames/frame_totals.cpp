#include "analysis/frames/frame_totals.h"

#include <algorithm>
#include <cmath>

namespace rsvp {

std::uint8_t dropped_frames(Duration length, Duration expected) {
  if (expected <= Duration{}) return 0;
  const double periods = static_cast<double>(length.count()) / static_cast<double>(expected.count());
  return static_cast<std::uint8_t>(std::clamp(std::round(periods) - 1, 0.0, double{kMostDropped}));
}

bool is_slow(const ClassifiedFrame& frame, const FrameRules& rules) {
  // A 60 Hz frame is over 16 ms by design. So where the pace is about the threshold, a frame must miss it.
  const bool is_paced_at_threshold =
      frame.expected >= rules.slow * 9 / 10 && frame.expected <= rules.slow * 6 / 5;
  return frame.length > rules.slow && (!is_paced_at_threshold || frame.dropped > 0);
}

void FrameTotals::add(const ClassifiedFrame& frame, const FrameRules& rules) {
  lengths.add(frame.length);
  span = extended(span, {frame.begin(), frame.end});
  time += frame.length;
  longest = std::max(longest, frame.length);
  latest_expected = frame.expected;
  accounted += (frame.dropped + 1) * frame.expected;
  dropped += frame.dropped;
  if (frame.dropped > 0) ++hitches;
  if (frame.dropped >= rules.small_drop) dropped_in_small += frame.dropped;
  if (frame.dropped >= rules.large_drop) dropped_in_large += frame.dropped;
  if (is_slow(frame, rules)) ++slow;
  if (frame.length > rules.frozen) ++frozen;
  if (frame.is_idle) ++idle;
  if (frame.is_doubtful) ++doubtful;
  if (frame.after_input) return;
  ++continuous;
  continuous_time += frame.length;
}

}  // namespace rsvp
