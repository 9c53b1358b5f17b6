#include "analysis/frames/hitch_store.h"

#include <algorithm>
#include <map>

namespace rsvp {
namespace {

constexpr std::uint64_t kOrdinaryFrames = 32;
// These bound the tracing at high frame rates.
constexpr Duration kTimeBetweenTraces = std::chrono::milliseconds(40);
constexpr Duration kTimeBetweenHitches = std::chrono::milliseconds(2);

}  // namespace

void HitchStore::add(const ClassifiedFrame& frame, ThreadId thread, SceneId scene, EpisodeSource& episodes,
                     std::vector<Hitch>& hitches) {
  // Frames at another pace are not comparable.
  const bool has_other_pace =
      frame.expected > typical_expected_ * 3 / 2 || frame.expected < typical_expected_ * 2 / 3;
  if (has_other_pace && !frame.after_input) {
    publish(hitches);
    *this = {};
    typical_expected_ = frame.expected;
  }
  if (frame.dropped == 0) return add_ordinary(frame, thread, episodes, hitches);
  if (frame.end - last_kept_ < kTimeBetweenHitches) return;
  last_kept_ = frame.end;
  hitches.push_back({episodes.keep(episodes.trace(thread, frame.end - frame.length, frame.end)), current_,
                     frame.expected, frame.dropped, scene});
  if (hitches.size() <= kWorst + kLatest) return;
  hitches.erase(std::ranges::min_element(hitches.begin(), hitches.end() - kLatest, {},
                                         [](const Hitch& hitch) { return hitch.episode->length(); }));
}

void HitchStore::add_ordinary(const ClassifiedFrame& frame, ThreadId thread, const EpisodeSource& episodes,
                              std::vector<Hitch>& hitches) {
  if (frame.length <= Duration{} || (is_current_full_ && frame.end - last_traced_ < kTimeBetweenTraces))
    return;
  last_traced_ = frame.end;
  growing_.add(episodes.trace(thread, frame.end - frame.length, frame.end));
  if (growing_.episodes < kOrdinaryFrames) return;
  publish(hitches);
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
