#include "analysis/frames/frame_classifier.h"

#include <algorithm>
#include <span>

#include "analysis/frames/frame_totals.h"

namespace rsvp {
namespace {

using Callbacks = FrameClassifier::Callbacks;

constexpr Duration kAssumedFrame = Duration(std::chrono::seconds(1)) / 60;
constexpr Duration kTimeToSettle = std::chrono::seconds(1);
constexpr std::size_t kFramesToSettle = 12;
constexpr std::size_t kFramesOfSlowStart = 4;
constexpr std::size_t kFramesForAPace = 8;
constexpr std::size_t kFramesBackAtPace = 3;
constexpr std::size_t kMostPendingFrames = 4096;
constexpr std::size_t kUnpacedFrames = 15;
// Bounds the tracing, whatever a marker expects.
constexpr Duration kShortestTracedFrame = std::chrono::milliseconds(2);

const FrameWaits& waits_in(SeenFrame& frame, const Callbacks& callbacks) {
  if (!frame.waits || frame.waits->are_provisional)
    frame.waits = frame.length() < kShortestTracedFrame ? FrameWaits{} : callbacks.find_waits(frame);
  return *frame.waits;
}

// A loop that paces itself sleeps for less than a frame.
bool is_beyond_pacing(Duration wait, Duration expected) {
  return wait > expected * 5 / 4;
}

bool slept_for_input(SeenFrame& frame, Duration expected, const Callbacks& callbacks) {
  return dropped_frames(frame.length(), expected) > 0 &&
         is_beyond_pacing(waits_in(frame, callbacks).input_time(), expected);
}

// The work for a frame begins when input ends a sleep. Less than a frame's worth of waiting may follow, such
// as for a redraw timer, and does not excuse slow work before it.
Duration length_since_input(const SeenFrame& frame, Duration expected) {
  const std::vector<FrameWaits::Span>& waits = frame.waits->for_input;
  Duration waited{};
  auto wait = waits.end() - 1;
  for (; wait != waits.begin() && waited + (wait->end - wait->begin) < expected; --wait)
    waited += wait->end - wait->begin;
  const Duration work = frame.end - wait->end - waited;
  const Duration since_last = frame.end - waits.back().end;
  const bool was_slow_earlier = dropped_frames(work, expected) > 0 && work - since_last > expected / 2;
  return was_slow_earlier ? work + waited : since_last;
}

ClassifiedFrame measured(SeenFrame& frame, Duration expected, const Callbacks& callbacks) {
  if (!slept_for_input(frame, expected, callbacks)) return {.end = frame.end, .length = frame.length()};
  const Duration since_input = length_since_input(frame, expected);
  const Duration before_sleep = frame.waits->first_input_wait - frame.begin;
  if (frame.starts_with_its_work && before_sleep > since_input)
    return {.end = frame.waits->first_input_wait, .length = before_sleep, .after_input = true};
  return {.end = frame.end, .length = since_input, .after_input = true};
}

void classify_as_late(ClassifiedFrame& classified, const SeenFrame& frame, Duration expected) {
  classified.expected = expected;
  classified.dropped = dropped_frames(classified.length, expected);
  classified.is_idle = classified.after_input && classified.dropped == 0;
  classified.is_doubtful = classified.dropped > 0 && !classified.after_input && frame.waits &&
                           is_beyond_pacing(frame.waits->unknown, expected);
}

}  // namespace

void FrameClassifier::add(SeenFrame frame, const Callbacks& callbacks) {
  const bool is_marked = frame.marked > Duration{};
  if (is_marked || target_) {
    conclude(callbacks);
    const Duration expected = is_marked ? frame.marked : *target_;
    ClassifiedFrame classified = measured(frame, expected, callbacks);
    classify_as_late(classified, frame, expected);
    return callbacks.announce(frame, classified, is_marked ? Expectation::Marker : Expectation::Target);
  }

  const std::optional<Duration> pace = pace_.expected();
  const bool is_long = !pace || dropped_frames(frame.length(), *pace) > 0;
  const bool has_slept = is_long && frame.length() > kLongestPacingWait &&
                         waits_in(frame, callbacks).input_time() > kLongestPacingWait;
  // A sleep ends the current run of frames, and is not part of it.
  if (has_slept) conclude(callbacks);
  pending_time_ += frame.length();
  longest_pending_ = std::max(longest_pending_, frame.length());
  pending_.push_back(std::move(frame));

  if (has_slept || (!is_long && pending_.size() == 1) || is_back_at_pace())
    return classify_first(pending_.size(), true, callbacks);
  const bool has_settled = has_lasted(kTimeToSettle, kFramesToSettle) ||
                           pending_.size() >= kMostPendingFrames ||
                           (!pace && has_lasted(2 * kTimeToSettle, kFramesOfSlowStart));
  if (!has_settled) return;
  if (!take_pace_from_pending(callbacks)) return classify_first(pending_.size(), true, callbacks);
  // Long frames at the end may be the start of yet another pace.
  std::size_t count = pending_.size();
  while (count > 1 && dropped_frames(pending_[count - 1].length(), *pace_.expected()) > 0) --count;
  classify_first(count, false, callbacks);
}

void FrameClassifier::pass_time(Timestamp now, const Callbacks& callbacks) {
  if (pending_.empty() || now - pending_.back().end < kTimeToSettle) return;
  // A slow loop has not stopped just because its next frame is not due yet.
  if (now - pending_.back().end >= 2 * spread_of(pending_lengths()).median) conclude(callbacks);
}

void FrameClassifier::conclude(const Callbacks& callbacks) {
  if (pending_.empty()) return;
  // No more frames will confirm this pace, so half the usual time is enough.
  const bool may_settle = !pace_.expected() || has_lasted(kTimeToSettle / 2, kFramesToSettle);
  const bool has_new_pace = may_settle && take_pace_from_pending(callbacks);
  classify_first(pending_.size(), !has_new_pace, callbacks);
}

bool FrameClassifier::is_back_at_pace() const {
  const std::optional<Duration> pace = pace_.expected();
  return pace && pending_.size() > kFramesBackAtPace &&
         std::ranges::all_of(std::span(pending_).last(kFramesBackAtPace),
                             [&](const SeenFrame& frame) { return frame.length() < *pace * 5 / 4; });
}

bool FrameClassifier::has_lasted(Duration time, std::size_t frames) const {
  return pending_.size() >= frames && pending_time_ - longest_pending_ >= time;
}

bool FrameClassifier::take_pace_from_pending(const Callbacks& callbacks) {
  std::vector<Duration> lengths = pending_lengths();
  // Steady frames are a pace even if they are spent in poll. Otherwise such waits are for input.
  if (!spread_of(lengths).is_steady()) {
    lengths.clear();
    for (SeenFrame& frame : pending_) {
      if (!slept_for_input(frame, pace_.expected().value_or(kAssumedFrame), callbacks))
        lengths.push_back(frame.length());
    }
  }
  if (lengths.size() < kFramesForAPace && !has_lasted(2 * kTimeToSettle, kFramesOfSlowStart)) return false;
  if (lengths.size() < kFramesOfSlowStart) return false;
  pace_.start_from(std::move(lengths));
  return true;
}

void FrameClassifier::classify_first(std::size_t count, bool follow, const Callbacks& callbacks) {
  const std::optional<Duration> pace = pace_.expected();
  std::vector<ClassifiedFrame> results;
  for (SeenFrame& frame : std::span(pending_).first(count)) {
    results.push_back(measured(frame, pace.value_or(kAssumedFrame), callbacks));
    if (pace && !results.back().after_input) continue;
    if (unpaced_.size() == kUnpacedFrames) unpaced_.erase(unpaced_.begin());
    unpaced_.push_back(results.back().length);
  }
  for (std::size_t i = 0; i < count; ++i) {
    ClassifiedFrame& classified = results[i];
    Duration expected = pace.value_or(Duration{});
    // An isolated frame runs with cold caches, and nobody notices a delay under 1/60 s.
    if (!pace || classified.after_input)
      expected =
          std::max({expected, kAssumedFrame, unpaced_.size() >= 3 ? spread_of(unpaced_).median : Duration{}});
    classify_as_late(classified, pending_[i], expected);
    if (follow && pace && !classified.after_input) pace_.follow(classified.length, classified.dropped > 0);
    callbacks.announce(pending_[i], classified, expected == pace ? Expectation::Pace : Expectation::Assumed);
  }

  pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(count));
  pending_time_ = longest_pending_ = {};
  for (const SeenFrame& frame : pending_) {
    pending_time_ += frame.length();
    longest_pending_ = std::max(longest_pending_, frame.length());
  }
}

std::vector<Duration> FrameClassifier::pending_lengths() const {
  std::vector<Duration> lengths(pending_.size());
  std::ranges::transform(pending_, lengths.begin(), &SeenFrame::length);
  return lengths;
}

}  // namespace rsvp
