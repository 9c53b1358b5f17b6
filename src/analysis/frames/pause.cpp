#include "analysis/frames/pause.h"

#include "analysis/frames/frame_totals.h"

namespace rsvp {
namespace {

constexpr Duration kSlowestTick = std::chrono::seconds(2);

// The work for a frame begins when input ends a sleep. Less than a frame's worth of waiting may follow, such
// as for a redraw timer, and does not excuse slow work before it.
Duration length_since_input(const SeenFrame& frame, const SpareTime& spare, Duration expected) {
  Duration waited{};
  auto wait = spare.spans.end() - 1;
  for (; wait != spare.spans.begin() && waited + wait->length() < expected; --wait) waited += wait->length();
  const Duration work = frame.end - wait->end - waited;
  const Duration since_last = frame.end - spare.spans.back().end;
  const bool was_slow_earlier = dropped_frames(work, expected) > 0 && work - since_last > expected / 2;
  return was_slow_earlier ? work + waited : since_last;
}

}  // namespace

bool is_pause(const SpareTime& spare) {
  return spare.has_skipped_turns || (spare.time > kLongestPacingWait &&
                                     (spare.kind != WaitKind::Sleep || spare.longest < spare.time / 2));
}

bool may_be_a_slow_tick(const SeenFrame& frame, const FrameWaits& waits) {
  return (frame.source == FrameSource::Kind::Markers || frame.source == FrameSource::Kind::Function) &&
         !frame.has_input && frame.length() <= kSlowestTick &&
         waits.time_for(SiteWaits::Purpose::Pacing) == Duration{};
}

ClassifiedFrame without_pause(const SeenFrame& frame, const SpareTime& spare, Duration expected) {
  const Duration since_input = length_since_input(frame, spare, expected);
  const Timestamp fell_asleep = spare.spans.front().begin;
  if (frame.source == FrameSource::Kind::Function && fell_asleep - frame.begin > since_input)
    return {.end = fell_asleep, .length = fell_asleep - frame.begin, .after_input = true};
  return {.end = frame.end, .length = since_input, .after_input = true};
}

}  // namespace rsvp
