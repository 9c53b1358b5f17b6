#include "capture/waits/switch_normalizer.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr Duration kLongestWayToSleep = std::chrono::milliseconds(1);
constexpr Duration kLongestExit = std::chrono::seconds(1);

}  // namespace

void SwitchNormalizer::change(Timeline& timeline, Switch change) {
  if (change.to == timeline.activity) return;
  change.time = std::max(change.time, timeline.since + Duration(1));
  timeline.activity = change.to;
  timeline.since = change.time;
  timeline.has_stack_from_switch = false;
  if (change.to != Activity::Waiting) {
    timeline.early_wake_up.reset();
    timeline.coming_wait.reset();
  }
  switches_.push_back(change);
}

void SwitchNormalizer::created(ThreadId thread, Timestamp time, ThreadId creator) {
  const auto [timeline, is_new] = timelines_.try_emplace(thread);
  if (is_new) change(timeline->second, {time, thread, Activity::Runnable, {Waker::Kind::Creator, creator}});
}

void SwitchNormalizer::ran(ThreadId thread, Timestamp time) {
  Timeline& timeline = timelines_[thread];
  // No other wake-up has come, so the early one was for this wait.
  if (const auto early = std::exchange(timeline.early_wake_up, std::nullopt);
      early && timeline.activity == Activity::Waiting && timeline.since - early->time < kLongestWayToSleep)
    change(timeline, *early);
  change(timeline, {time, thread, Activity::Running});
}

void SwitchNormalizer::preempted(ThreadId thread, Timestamp time) {
  change(timelines_[thread], {time, thread, Activity::Runnable});
}

void SwitchNormalizer::blocked(ThreadId thread, Timestamp time) {
  Timeline& timeline = timelines_[thread];
  change(timeline, {time, thread, Activity::Waiting});
  if (auto wait = std::exchange(timeline.coming_wait, std::nullopt)) {
    waits_.emplace_back(timeline.since, std::move(*wait));
    timeline.has_stack_from_switch = true;
  }
}

void SwitchNormalizer::woken(ThreadId thread, Timestamp time, Waker waker, bool is_signal) {
  // A thread wakes those that join it a moment after its end has been reported.
  if (const auto end = ended_at_.find(waker.thread); end != ended_at_.end())
    time = std::min(time, end->second);
  Timeline& timeline = timelines_[thread];
  const Switch wake_up{time, thread, Activity::Runnable, waker, is_signal};
  if (timeline.activity == Activity::Waiting) change(timeline, wake_up);
  if (timeline.activity == Activity::Running) timeline.early_wake_up = wake_up;
}

void SwitchNormalizer::lost(ThreadId thread, Timestamp time) {
  change(timelines_[thread], {time, thread, Activity::Unknown});
}

void SwitchNormalizer::ended(ThreadId thread, Timestamp time) {
  timelines_.erase(thread);
  ended_at_.try_emplace(thread, time);
}

bool SwitchNormalizer::seen(Timestamp time, WaitSeen wait) {
  const auto found = timelines_.find(wait.thread);
  if (found == timelines_.end()) return false;
  Timeline& timeline = found->second;
  if (timeline.activity != (wait.by_polling ? Activity::Waiting : Activity::Running) || time < timeline.since)
    return false;
  if (!wait.by_polling) {
    timeline.coming_wait = std::move(wait);
    return true;
  }
  // If it only completes a stack, then the wait would have been seen however short it was.
  wait.by_polling = !timeline.has_stack_from_switch;
  timeline.early_wake_up.reset();
  waits_.emplace_back(time, std::move(wait));
  return true;
}

void SwitchNormalizer::flush(EventBuffer& events, Timestamp now) {
  if (!switches_.empty()) events.add(now, ThreadsSwitched{std::exchange(switches_, {})});
  for (auto& [time, wait] : waits_) events.add(time, std::move(wait));
  waits_.clear();
  std::erase_if(ended_at_, [now](const auto& entry) { return now - entry.second > kLongestExit; });
}

}  // namespace rsvp
