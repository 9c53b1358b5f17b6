#include "analysis/frames/hitch_store.h"

#include <algorithm>
#include <map>

#include "analysis/frames/frame_totals.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kOrdinaryFrames = 32;
// These bound the tracing at high frame rates.
constexpr Duration kTimeBetweenTraces = std::chrono::milliseconds(40);
constexpr Duration kTimeBetweenHitches = std::chrono::milliseconds(2);
// Two hitches in a row may well have two causes.
constexpr std::uint32_t kLateFramesOfAStretch = 3;
// Frames that are slow, but each too little to drop one, are a stretch once they have lost this many periods.
constexpr int kPeriodsLostInAStretch = 4;
// A stretch is traced as a whole, so its switches must still be there. A longer one goes on as another.
constexpr Duration kLongestStretch = std::chrono::seconds(10);

// Callees included, and of the functions that say what the program was doing.
std::map<FunctionId, Duration> time_by_function(const Snapshot& snapshot, const Episode& frame) {
  std::map<FunctionId, Duration> times;
  for (const PathStep& step : frame.path) {
    for (const StackWeight& weight : step.weights) {
      if (weight.activity == Activity::Runnable || weight.is_pacing) continue;
      const std::vector<FunctionId> calls = functions_of(snapshot, weight.stack);
      for (const FunctionId function : std::set(calls.begin(), calls.end())) {
        if (snapshot.class_of(function).role == FunctionRole::Named) times[function] += weight.tally.time();
      }
    }
  }
  return times;
}

}  // namespace

void HitchStore::add(const ClassifiedFrame& frame, ThreadId thread, SceneId scene, const Context& context) {
  if (!continues_stretch(frame)) end_stretch(context);
  if (!frame.is_behind) return add_ordinary(frame, thread, context);

  // On a busy machine no frame may be on time, but most still do their ordinary work.
  const bool is_only_starved =
      frame.own_time() <= frame.expected && frame.length - frame.turn > frame.expected;
  if (is_only_starved && !is_current_full_) add_ordinary(frame, thread, context);

  const Timestamp begin = frame.end - frame.length;
  const bool is_traced = frame.end - last_kept_ >= kTimeBetweenHitches && frame.dropped > 0;
  Episode episode = is_traced ? context.trace(thread, begin, frame.end) : Episode{};
  const std::map<FunctionId, Duration> calls = time_by_function(context.snapshot, episode);
  const bool has_new_cause = std::ranges::any_of(calls, [&](const auto& call) {
    return call.second > std::max(frame.own_time() / 2, frame.expected) &&
           !stretch_.functions.contains(call.first);
  });
  if (has_new_cause && !stretch_.functions.empty()) end_stretch(context);
  const Hitch one{
      nullptr,          nullptr, frame.expected, frame.dropped, scene, 1, frame.dropped > 0 ? 1U : 0U,
      frame.is_doubtful};
  Hitch& sum = stretch_.sum;
  if (stretch_.thread) {
    sum.dropped += one.dropped;
    sum.late_frames += one.late_frames;
    ++sum.frames;
  } else {
    stretch_ = {one, thread, begin};
  }
  stretch_.end = frame.end;
  for (const auto& [function, time] : calls) stretch_.functions.insert(function);
  stretch_.own_time += frame.own_time();
  stretch_.doubtful += frame.is_doubtful ? 1 : 0;

  const Duration lost = stretch_.end - stretch_.begin - sum.frames * sum.expected;
  const bool is_stretch =
      sum.late_frames >= kLateFramesOfAStretch ||
      (sum.frames > kLateFramesOfAStretch && lost >= kPeriodsLostInAStretch * sum.expected);
  if (is_stretch) {
    // Tracing it anew only when it has grown by half keeps the cost linear.
    if (sum.frames >= stretch_.frames_kept * 3 / 2) keep_stretch(context);
  } else if (is_traced) {
    keep(one, std::move(episode), context);
  }
}

// A frame that stands out from the stretch is a hitch of its own, with a cause of its own.
bool HitchStore::continues_stretch(const ClassifiedFrame& frame) const {
  if (!stretch_.thread || frame.end - frame.length != stretch_.end || !frame.is_behind) return false;
  const Duration expected = stretch_.sum.expected;
  const Duration mean = stretch_.own_time / stretch_.sum.frames;
  const Duration own = frame.own_time();
  const bool stands_out = std::chrono::abs(own - mean) > std::max(std::min(own, mean), expected);
  return !stands_out && frame.end - stretch_.begin <= kLongestStretch;
}

void HitchStore::end_stretch(const Context& context) {
  if (stretch_.frames_kept > 0 && stretch_.frames_kept < stretch_.sum.frames) keep_stretch(context);
  stretch_ = {};
}

void HitchStore::keep_stretch(const Context& context) {
  // It replaces its earlier self, or its first frames, and stays selected in their place.
  EpisodeId id;
  for (; !context.hitches.empty() && context.hitches.back().episode->end > stretch_.begin;
       context.hitches.pop_back())
    id = context.hitches.back().episode->id;
  Episode episode = context.trace(stretch_.thread, stretch_.begin, stretch_.end);
  episode.id = id;
  stretch_.sum.is_doubtful = stretch_.doubtful * 2 > stretch_.sum.frames;
  stretch_.frames_kept = stretch_.sum.frames;
  keep(stretch_.sum, std::move(episode), context);
}

void HitchStore::keep(Hitch hitch, Episode episode, const Context& context) {
  std::vector<Hitch>& hitches = context.hitches;
  last_kept_ = episode.end;
  hitch.episode = context.episodes.keep(std::move(episode));
  hitch.ordinary = current_;
  hitches.push_back(std::move(hitch));
  if (hitches.size() <= kWorst + kLatest) return;
  hitches.erase(std::ranges::min_element(hitches.begin(), hitches.end() - kLatest, {}, &Hitch::time_late));
}

void HitchStore::add_ordinary(const ClassifiedFrame& frame, ThreadId thread, const Context& context) {
  // Frames at another pace are not comparable.
  const bool has_other_pace =
      frame.expected > typical_expected_ * 3 / 2 || frame.expected < typical_expected_ * 2 / 3;
  if (has_other_pace && !frame.after_input) {
    publish(context.hitches);
    // The hitches before the very first ordinary frames are compared with those.
    if (current_->episodes > 0) *this = {};
    typical_expected_ = frame.expected;
  }
  if (frame.length <= Duration{} || (is_current_full_ && frame.end - last_traced_ < kTimeBetweenTraces))
    return;
  last_traced_ = frame.end;
  Episode episode = context.trace(thread, frame.end - frame.length, frame.end);
  if (frame.is_behind) {
    for (PathStep& step : episode.path)
      std::erase_if(step.weights,
                    [](const StackWeight& weight) { return weight.activity == Activity::Runnable; });
    episode.end -= frame.runnable;
  }
  growing_.add(episode);
  if (growing_.episodes < kOrdinaryFrames) return;
  publish(context.hitches);
  current_ = std::make_shared<const TypicalPath>(std::exchange(growing_, {}));
  is_current_full_ = true;
}

void HitchStore::publish(std::vector<Hitch>& hitches) {
  if (is_current_full_ || current_->episodes == growing_.episodes) return;
  const auto better = std::make_shared<const TypicalPath>(growing_);
  for (Hitch& hitch : hitches) {
    if (hitch.ordinary == current_) hitch.ordinary = better;
  }
  current_ = better;
}

void HitchStore::move_stacks(std::vector<Hitch>& hitches, const StackMove& move) {
  std::map<std::shared_ptr<const TypicalPath>, std::shared_ptr<const TypicalPath>> moved;
  const auto move_shared = [&](std::shared_ptr<const TypicalPath>& typical) {
    auto& copy = moved[typical];
    if (!copy) copy = with_moved_stacks(*typical, move);
    typical = copy;
  };
  for (Hitch& hitch : hitches) {
    hitch.episode = with_moved_stacks(*hitch.episode, move);
    move_shared(hitch.ordinary);
  }
  move_shared(current_);
  growing_ = *with_moved_stacks(growing_, move);
}

}  // namespace rsvp
