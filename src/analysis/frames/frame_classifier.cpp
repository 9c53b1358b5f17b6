#include "analysis/frames/frame_classifier.h"

#include <algorithm>

#include "analysis/frames/frame_totals.h"

namespace rsvp {
namespace {

constexpr Duration kTimeToSettle = std::chrono::seconds(1);
constexpr Duration kLongestSlowStart = std::chrono::seconds(4);
constexpr std::size_t kFramesForAPace = 8;
constexpr std::size_t kFramesForASlowPace = 4;  // where they take over two seconds
constexpr std::size_t kMostPendingFrames = 4096;
// Up to this, a wait may have overrun or be a loop's pace. Beyond it, the program meant to pause.
constexpr Duration kLongestPacingWait = std::chrono::milliseconds(110);
// Bounds the tracing, whatever the frame rate.
constexpr Duration kShortestTracedFrame = std::chrono::milliseconds(2);

bool is_pause(const SpareTime& spare) {
  return spare.time > kLongestPacingWait && (spare.kind != WaitKind::Sleep || spare.longest < spare.time / 2);
}

FrameTimes times_of(const FrameWaits& waits, const SpareTime& spare) {
  return {waits.length, spare.time, waits.time_for(SiteWaits::Purpose::Display), waits.unknown,
          waits.runnable};
}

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

ClassifiedFrame without_pause(const SeenFrame& frame, const SpareTime& spare, Duration expected) {
  const Duration since_input = length_since_input(frame, spare, expected);
  const Timestamp fell_asleep = spare.spans.front().begin;
  if (frame.starts_with_its_work && fell_asleep - frame.begin > since_input)
    return {.end = fell_asleep, .length = fell_asleep - frame.begin, .after_input = true};
  return {.end = frame.end, .length = since_input, .after_input = true};
}

// The longest wait that the frame may have made on purpose, outside its pacing wait.
const SiteWaits* longest_open_wait(const FrameWaits& waits, const std::optional<WaitSite>& pacing) {
  const SiteWaits* longest = nullptr;
  for (const SiteWaits& site : waits.sites) {
    if (site.purpose == SiteWaits::Purpose::Open && !(pacing && pacing->matches(site.site)) &&
        (longest == nullptr || site.time > longest->time))
      longest = &site;
  }
  return longest;
}

// If the first frames end up waiting for their turns, those show the pace. The others were loading, or a
// splash screen.
void drop_frames_of_the_start(std::vector<FrameTimes>& frames) {
  if (frames.size() <= kFramesForAPace) return;
  const std::span latest = std::span(frames).last(kFramesForAPace);
  if (UsualFrame::of(frames).spare <= kLongestYield && UsualFrame::of(latest).spare > kLongestYield)
    frames.erase(frames.begin(), frames.end() - kFramesForAPace);
}

// A poll, a condition or a loop of sleeps may be a pause, and a steady run of sleeps a second limiter.
bool may_be_on_purpose(const SiteWaits& waits, bool is_in_steady_run) {
  if (waits.kind != WaitKind::Sleep) return waits.kind != WaitKind::Stream;
  return is_in_steady_run || waits.site.other || waits.spans.size() > 1;
}

}  // namespace

FrameClassifier::Frame FrameClassifier::with_waits(SeenFrame seen, const Context& context) {
  FrameWaits waits = seen.length() < kShortestTracedFrame
                         ? FrameWaits{seen.length()}
                         : waits_in(context.snapshot, context.episodes, seen.thread, seen.begin, seen.end);
  return {std::move(seen), std::move(waits)};
}

bool FrameClassifier::is_running() const {
  return since_idle_ >= kFramesForAPace;
}

void FrameClassifier::add(SeenFrame frame, const Context& context) {
  const std::optional<Duration> pace = pace_.expected();
  const Duration length = frame.length();
  const bool is_off_pace = !pace || is_beyond(length, *pace);
  const bool is_given = frame.marked > Duration{} || target_;
  if (is_given || !is_off_pace || length > kLongestPacingWait) {
    const Frame traced = with_waits(frame, context);
    if (is_given || !is_off_pace || is_pause(pacing_wait_.spare_time(context.snapshot, traced.waits))) {
      conclude(context);
      return classify(traced, false, context);
    }
  }
  pending_.push_back(std::move(frame));
  // The first of them may be a hitch of any length.
  const Duration lasted = pending_.back().end - pending_.front().end;
  // A program that is still loading has not shown its pace.
  if (!pace && lasted >= kTimeToSettle && lasted < kLongestSlowStart && pending_.size() >= kFramesForAPace) {
    const Frame recent = with_waits(pending_.end()[-static_cast<std::ptrdiff_t>(kFramesForAPace)], context);
    const Duration waited =
        recent.waits.time_for(SiteWaits::Purpose::Open) + recent.waits.time_for(SiteWaits::Purpose::Pacing);
    if (waited == Duration{} && is_beyond(recent.seen.length() - recent.waits.runnable, kAssumedFrame))
      return;
  }
  if (pending_.size() >= kMostPendingFrames ||
      (lasted >= kTimeToSettle && pending_.size() >= kFramesForAPace) ||
      (lasted >= 2 * kTimeToSettle && pending_.size() >= kFramesForASlowPace))
    conclude(context);
}

void FrameClassifier::pass_time(Timestamp now, const Context& context) {
  // A slow loop has not stopped just because its next frame is not due yet.
  const auto usual = [&] { return pace_.expected().value_or(pending_.back().length()); };
  if (!pending_.empty() && now - pending_.back().end >= std::max(kTimeToSettle, 2 * usual()))
    conclude(context);
}

void FrameClassifier::conclude(const Context& context) {
  if (pending_.empty()) return;
  std::vector<Frame> run;
  for (SeenFrame& seen : std::exchange(pending_, {})) run.push_back(with_waits(std::move(seen), context));
  if (!is_running()) {
    for (const Frame& frame : run) pacing_wait_.learn_from(frame.waits);
  }
  const bool is_steady = run.size() >= kFramesForASlowPace && try_pace(run, context);
  for (const Frame& frame : run) classify(frame, is_steady, context);
}

// Offers the frames as a new pace. Returns whether they are steady, and were refused all the same.
bool FrameClassifier::try_pace(const std::vector<Frame>& run, const Context& context) {
  const Timestamp begin = run.front().seen.begin;
  const Timestamp end = run.back().seen.end;
  // Another loop has another pacing wait. So has one that had no limiter until now.
  PacingWait pacing = pacing_wait_;
  for (const Frame& frame : run) {
    if (!pacing_wait_.is_contested()) pacing.learn_from(frame.waits);
  }
  const std::optional<WaitSite>& site = pacing.site();
  const bool has_moved = site && !(pacing_wait_.site() && pacing_wait_.site()->matches(*site));
  if (has_moved && pace_.is_paced() &&
      !pacing_wait_.is_loops_own(context.snapshot, *site,
                                 context.episodes.trace(run.back().seen.thread, begin, end)))
    pacing = pacing_wait_;

  std::vector<FrameTimes> frames;
  for (const Frame& frame : run) {
    const SpareTime spare = pacing.spare_time(context.snapshot, frame.waits);
    // Steady typing is no frame rate.
    if (!is_pause(spare) && !(frame.seen.has_input && is_beyond(spare.time, kAssumedFrame)))
      frames.push_back(times_of(frame.waits, spare));
  }
  if (!pace_.expected()) drop_frames_of_the_start(frames);
  if (frames.size() < kFramesForASlowPace) return false;
  const UsualFrame usual = UsualFrame::of(frames);
  const bool is_steady = usual.is_steady;
  // Frames that wait for unequal times are waiting for input, unless a busy machine accounts for that.
  if (!is_steady && usual.deviation > usual.runnable / 2)
    std::erase_if(frames, [](const FrameTimes& frame) { return is_beyond(frame.spare, kAssumedFrame); });

  const bool are_enough =
      frames.size() >= (end - begin >= 2 * kTimeToSettle ? kFramesForASlowPace : kFramesForAPace);
  // A limiter that is set anew needs no time to prove it.
  const bool is_set = is_steady && pace_.expected() && UsualFrame::of(frames).spare > Duration{};
  if ((is_set || are_enough) && pace_.start_from(frames)) {
    pacing_wait_ = pacing;
    since_idle_ = kFramesForAPace;
    return false;
  }
  return is_steady;
}

// A wait that overruns makes a frame as late as slow work does. That is one wait which took a little too
// long, in a loop that was drawing all the time. Without root, the time that a woken thread lacks a CPU looks
// the same.
bool FrameClassifier::was_idle(const Frame& frame, const SpareTime& spare, Duration expected,
                               Expectation from, const Snapshot& snapshot) const {
  if (dropped_frames(frame.seen.length(), expected) == 0 || !is_beyond(spare.time, expected)) return false;
  const bool is_brief = spare.time <= expected + kLongestPacingWait;
  const bool is_one_wait = is_beyond(spare.longest, expected);
  // The user has said that the program should not sleep so long.
  if (spare.kind == WaitKind::Sleep && (from == Expectation::Marker || from == Expectation::Target))
    return spare.spans.size() > 1 && !is_one_wait && (!is_brief || spare.longest > expected / 2);
  // Where the waker is unknown, the thread that feeds the loop may have been stuck.
  if (spare.kind == WaitKind::Lock && !snapshot.waits.tracing.knows_wakers) return !is_running();
  const bool ended_when_due = spare.kind == WaitKind::Event && snapshot.waits.tracing.knows_wakers;
  return !(is_running() && is_brief && is_one_wait) || ended_when_due || frame.seen.has_input;
}

void FrameClassifier::classify(const Frame& frame, bool is_in_steady_run, const Context& context) {
  const SeenFrame& seen = frame.seen;
  const std::optional<Duration> pace = pace_.expected();
  Expectation from = seen.marked > Duration{} ? Expectation::Marker
                     : target_                ? Expectation::Target
                     : pace                   ? Expectation::Pace
                                              : Expectation::Assumed;
  Duration expected =
      from == Expectation::Marker ? seen.marked : target_.value_or(pace.value_or(kAssumedFrame));
  if (!is_running() || dropped_frames(seen.length(), expected) == 0) pacing_wait_.learn_from(frame.waits);
  const SpareTime spare = pacing_wait_.spare_time(context.snapshot, frame.waits);

  ClassifiedFrame result = was_idle(frame, spare, expected, from, context.snapshot)
                               ? without_pause(seen, spare, expected)
                               : ClassifiedFrame{.end = seen.end, .length = seen.length()};
  if (from == Expectation::Assumed || (from == Expectation::Pace && result.after_input)) {
    // An isolated frame runs with cold caches, and nobody notices a delay under 1/60 s.
    expected = std::max(kAssumedFrame, pace_.busy());
    from = Expectation::Assumed;
  }
  result.expected = expected;
  result.runnable = std::min(frame.waits.runnable, result.length);
  result.dropped = dropped_frames(result.length, expected);
  // Without spare time, even a little too much is no jitter.
  const bool has_deadline = from != Expectation::Assumed && (from != Expectation::Pace || pace_.is_paced());
  result.is_behind = is_beyond(result.length, expected) ||
                     (has_deadline && frame.waits.sites.empty() && result.length > expected * 11 / 10);
  result.is_idle = result.after_input && result.dropped == 0;
  if (result.dropped > 0 && !result.after_input) {
    result.has_unknown_wait = is_beyond(frame.waits.unknown, expected);
    const SiteWaits* open = longest_open_wait(frame.waits, pacing_wait_.site());
    const bool is_late_by_it = open != nullptr &&
                               result.length - spare.time - result.runnable - open->time <= expected &&
                               open->time > (result.length - expected) / 2;
    result.is_doubtful = result.has_unknown_wait ||
                         (is_late_by_it && may_be_on_purpose(*open, is_in_steady_run)) ||
                         (spare.kind == WaitKind::Lock && is_beyond(spare.time, expected));
  }
  since_idle_ = result.after_input ? 0 : since_idle_ + 1;
  if (from == Expectation::Pace) pace_.follow(times_of(frame.waits, spare));
  context.announce(seen, result, from);
}

}  // namespace rsvp
