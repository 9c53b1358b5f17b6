#include "analysis/frames/frame_classifier.h"

#include <algorithm>

#include "analysis/frames/frame_totals.h"
#include "analysis/frames/pause.h"

namespace rsvp {
namespace {

constexpr Duration kTimeToSettle = std::chrono::seconds(1);
constexpr Duration kLongestSlowStart = std::chrono::seconds(4);
constexpr std::size_t kFramesForAPace = 8;
constexpr std::size_t kFramesForASlowPace = 4;  // where they take over two seconds
constexpr std::size_t kMostPendingFrames = 4096;
// Bounds the tracing, whatever the frame rate.
constexpr Duration kShortestTracedFrame = std::chrono::milliseconds(2);

// `last_turn` is when the frame before had waited for its turn, if it did, and moves on to this frame.
FrameTimes times_of(const FrameWaits& waits, const SpareTime& spare, std::optional<Timestamp>& last_turn) {
  std::optional<Timestamp> turn;
  const auto display = std::ranges::find(waits.sites, SiteWaits::Purpose::Display, &SiteWaits::purpose);
  if (display != waits.sites.end()) turn = display->spans.back().end;
  if (!spare.spans.empty()) turn = spare.spans.back().end;
  const Duration period = turn && last_turn ? *turn - *last_turn : waits.length;
  last_turn = turn;
  return {waits.length,  spare.time,     waits.time_for(SiteWaits::Purpose::Display),
          waits.unknown, waits.runnable, period};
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

// If some of the first frames waited for their turns, those show the pace. The others were loading, or late.
void keep_those_on_time(std::vector<FrameTimes>& frames) {
  const auto is_late = [](const FrameTimes& frame) { return frame.spare <= kLongestYield; };
  if (frames.size() - static_cast<std::size_t>(std::ranges::count_if(frames, is_late)) >= kFramesForASlowPace)
    std::erase_if(frames, is_late);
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
    const bool is_idle = is_pause(pacing_wait_.spare_time(context.snapshot, traced.waits)) &&
                         (pace || !may_be_a_slow_tick(frame, traced.waits));
    if (is_given || !is_off_pace || is_idle) {
      conclude(context);
      return classify(traced, Run::Uneven, context);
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
  const Run kind = run.size() >= kFramesForASlowPace ? try_pace(run, context) : Run::Uneven;
  for (const Frame& frame : run) classify(frame, kind, context);
}

FrameClassifier::Run FrameClassifier::try_pace(const std::vector<Frame>& run, const Context& context) {
  const Timestamp begin = run.front().seen.begin;
  const Timestamp end = run.back().seen.end;
  // Another loop has another pacing wait. So has one that had no limiter until now.
  PacingWait pacing = pacing_wait_;
  for (const Frame& frame : run) {
    if (!pacing_wait_.is_contested()) pacing.learn_from(context.snapshot, frame.waits);
  }
  const std::optional<WaitSite>& site = pacing.site();
  const bool has_moved = site && !(pacing_wait_.site() && pacing_wait_.site()->matches(*site));
  // A spin that ordinary frames do not make may as well be slow work.
  const bool is_a_new_spin =
      pace_.expected() && pacing.spare_time(context.snapshot, run.back().waits).is_guessed;
  if (has_moved && (is_a_new_spin ||
                    (pace_.is_paced() &&
                     !pacing_wait_.is_loops_own(context.snapshot, *site,
                                                context.episodes.trace(run.back().seen.thread, begin, end)))))
    pacing = pacing_wait_;

  std::vector<FrameTimes> frames;
  std::vector<FrameTimes> ticks;
  std::optional<Timestamp> last_turn = last_turn_;
  for (const Frame& frame : run) {
    const SpareTime spare = pacing.spare_time(context.snapshot, frame.waits);
    const FrameTimes times = times_of(frame.waits, spare, last_turn);
    // Steady typing is no frame rate.
    if (!is_pause(spare) && !(frame.seen.has_input && is_beyond(spare.time, kAssumedFrame)))
      frames.push_back(times);
    if (!pace_.expected() && may_be_a_slow_tick(frame.seen, frame.waits)) ticks.push_back(times);
  }
  // Only a timer ends long waits at such even times.
  if (ticks.size() >= kFramesForASlowPace && UsualFrame::of(ticks).is_timed) frames = std::move(ticks);
  const std::size_t count = frames.size();
  if (!pace_.expected()) keep_those_on_time(frames);
  if (frames.size() < kFramesForASlowPace) return Run::Uneven;
  const UsualFrame usual = UsualFrame::of(frames);
  // Frames that wait for unequal times are waiting for input.
  if (!usual.is_timed)
    std::erase_if(frames, [](const FrameTimes& frame) { return is_beyond(frame.spare, kAssumedFrame); });

  const bool are_enough = (usual.is_timed ? count : frames.size()) >=
                          (end - begin >= 2 * kTimeToSettle ? kFramesForASlowPace : kFramesForAPace);
  // A limiter that is set anew needs no time to prove it.
  const bool is_set = usual.is_timed && pace_.expected() && usual.spare > Duration{};
  if ((is_set || are_enough) && pace_.start_from(frames)) {
    pacing_wait_ = pacing;
    since_idle_ = kFramesForAPace;
    return Run::NewPace;
  }
  return usual.is_steady ? Run::Steady : Run::Uneven;
}

// A wait that overruns makes a frame as late as slow work does. That is one wait which took a little too
// long, in a loop that was drawing all the time. Without root, the time that a woken thread lacks a CPU looks
// the same.
bool FrameClassifier::was_idle(const Frame& frame, const SpareTime& spare, Duration expected,
                               Expectation from, const Snapshot& snapshot) const {
  if (dropped_frames(frame.seen.length(), expected) == 0 || spare.is_guessed) return false;
  // A loop with a pace waits in every frame. One without waits only for input.
  if (from == Expectation::Assumed && !is_running() && spare.time > kLongestYield) return true;
  if (!is_beyond(spare.time, expected)) return false;
  const bool is_brief = spare.time <= expected + kLongestPacingWait;
  const bool is_one_wait = is_beyond(spare.longest, expected);
  // The user has said that the program should not sleep so long.
  if (spare.kind == WaitKind::Sleep && (from == Expectation::Marker || from == Expectation::Target))
    return spare.spans.size() > 1 && !is_one_wait && (!is_brief || spare.longest > expected / 2);
  // Where the waker is unknown, the thread that feeds the loop may have been stuck.
  if (spare.kind == WaitKind::Lock && !snapshot.waits.tracing.knows_wakers) return !is_running();
  return !(is_running() && is_brief && is_one_wait) || frame.seen.has_input;
}

void FrameClassifier::classify(const Frame& frame, Run run, const Context& context) {
  const SeenFrame& seen = frame.seen;
  const std::optional<Duration> pace = pace_.expected();
  Expectation from = seen.marked > Duration{} ? Expectation::Marker
                     : target_                ? Expectation::Target
                     : pace                   ? Expectation::Pace
                                              : Expectation::Assumed;
  Duration expected =
      from == Expectation::Marker ? seen.marked : target_.value_or(pace.value_or(kAssumedFrame));
  if (!is_running() || dropped_frames(seen.length(), expected) == 0)
    pacing_wait_.learn_from(context.snapshot, frame.waits);
  const SpareTime spare = pacing_wait_.spare_time(context.snapshot, frame.waits);
  const FrameTimes times = times_of(frame.waits, spare, last_turn_);
  // A slow pace may have been a blinking cursor's. It is over when the loop gets a turn before its time.
  if (from == Expectation::Pace && expected > kLongestPacingWait && spare.time > Duration{} &&
      is_beyond(expected, times.period)) {
    pace_ = {};
    since_idle_ = 0;
    from = Expectation::Assumed;
    expected = kAssumedFrame;
  }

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
  if (!result.after_input)
    result.turn = std::min(spare.time + frame.waits.time_for(SiteWaits::Purpose::Display), expected);
  result.dropped = dropped_frames(result.length, expected);
  // Without spare time, even a little too much is no jitter.
  const bool has_deadline = from != Expectation::Assumed && (from != Expectation::Pace || pace_.is_paced());
  const bool never_waited =
      spare.spans.empty() && std::ranges::all_of(frame.waits.sites, [](const SiteWaits& waits) {
        return waits.purpose == SiteWaits::Purpose::Spin;
      });
  result.is_behind = is_beyond(result.length, expected) ||
                     (has_deadline && never_waited && result.length > expected * 11 / 10);
  result.is_idle = result.after_input && result.dropped == 0;
  if (result.dropped > 0 && !result.after_input) {
    result.has_unknown_wait = is_beyond(frame.waits.unknown, expected);
    const SiteWaits* open = longest_open_wait(frame.waits, pacing_wait_.site());
    const bool is_late_by_it = open != nullptr &&
                               result.length - spare.time - result.runnable - open->time <= expected &&
                               open->time > (result.length - expected) / 2;
    result.is_doubtful =
        result.has_unknown_wait || (is_late_by_it && may_be_on_purpose(*open, run == Run::Steady)) ||
        ((spare.kind == WaitKind::Lock || spare.is_guessed) && is_beyond(spare.time, expected));
  }
  since_idle_ = result.after_input ? 0 : since_idle_ + 1;
  if (result.after_input) last_turn_.reset();
  // A limiter's pace already rests on the frames of its run.
  const bool is_counted = run == Run::NewPace && pace_.is_paced();
  if (from == Expectation::Pace && !is_counted) pace_.follow(times);
  context.announce(seen, result, from);
}

}  // namespace rsvp
