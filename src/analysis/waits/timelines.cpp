#include "analysis/waits/timelines.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr std::size_t kMostEndedTimelines = 2000;

std::size_t size_of(const Timeline& timeline) {
  return timeline.entries.size() + timeline.take_ups.size();
}

template <class T>
void drop_first(std::vector<T>& items, std::size_t count) {
  if (count > 0) items = {items.begin() + static_cast<std::ptrdiff_t>(count), items.end()};
}

}  // namespace

std::optional<std::size_t> Timeline::index_before(Timestamp time) const {
  const auto after = std::ranges::lower_bound(entries, time, {}, &Entry::time);
  if (after == entries.begin()) return std::nullopt;
  return static_cast<std::size_t>(after - entries.begin()) - 1;
}

void Timelines::add(const Switch& change) {
  std::vector<Timeline::Entry>& entries = timelines_[change.thread].entries;
  if (!entries.empty() && entries.back().sched_state.activity == change.to && change.to != Activity::Waiting)
    return;
  const Timestamp time = entries.empty() ? change.time : std::max(change.time, entries.back().time);
  entries.push_back({time, {.activity = change.to}, change.waker});
  ++size_;
}

void Timelines::describe_wait(ThreadId thread, Timestamp time, WaitKind kind, StackId stack) {
  const auto found = timelines_.find(thread);
  if (found == timelines_.end()) return;
  const auto index = found->second.index_before(time + Duration(1));
  if (!index) return;
  SchedulerState& wait = found->second.entries[*index].sched_state;
  if (wait.activity != Activity::Waiting) return;
  if (kind != WaitKind::Unknown) wait.kind = kind;
  if (stack) wait.stack = stack;
}

void Timelines::take_up(ThreadId thread, const Timeline::TakeUp& take_up) {
  std::vector<Timeline::TakeUp>& take_ups = timelines_[thread].take_ups;
  if (!take_ups.empty() && take_ups.back().time > take_up.time) return;
  take_ups.push_back(take_up);
  ++size_;
}

void Timelines::end(ThreadId thread, Timestamp time) {
  std::optional<Timestamp>& ended_at = timelines_[thread].ended_at;
  if (ended_at) return;
  ended_at = time;
  if (++ended_ > 2 * kMostEndedTimelines) forget_ended();
}

const Timeline& Timelines::of(ThreadId thread) const {
  static const Timeline empty;
  const auto found = timelines_.find(thread);
  return found == timelines_.end() ? empty : found->second;
}

void Timelines::forget_ended() {
  for (auto entry = timelines_.begin(); entry != timelines_.end() && ended_ > kMostEndedTimelines;) {
    const Timeline& timeline = entry->second;
    if (timeline.ended_at && timeline.settled == timeline.entries.size()) {
      size_ -= size_of(timeline);
      --ended_;
      has_forgotten_threads_ = true;
      entry = timelines_.erase(entry);
    } else {
      ++entry;
    }
  }
}

void Timelines::trim() {
  if (size_ <= entry_limit_) return;
  const auto size_at = [&](std::size_t cap) {
    std::size_t size = 0;
    for (const auto& [id, timeline] : timelines_)
      size += std::min(cap, timeline.entries.size()) + std::min(cap, timeline.take_ups.size());
    return size;
  };
  std::size_t cap = entry_limit_;
  while (cap > 2 && size_at(cap) > entry_limit_ * 2 / 3) cap = cap * 3 / 4;

  size_ = 0;
  for (auto& [id, timeline] : timelines_) {
    const auto excess = [cap](const auto& items) { return items.size() - std::min(cap, items.size()); };
    const std::size_t dropped = std::min(excess(timeline.entries), timeline.settled);
    drop_first(timeline.entries, dropped);
    timeline.settled -= dropped;
    timeline.dropped += dropped;
    drop_first(timeline.take_ups, excess(timeline.take_ups));
    size_ += size_of(timeline);
  }
}

void Timelines::move_stacks(const StackMove& move) {
  for (auto& [id, timeline] : timelines_) {
    for (Timeline::Entry& entry : timeline.entries) entry.sched_state.stack = move(entry.sched_state.stack);
  }
}

}  // namespace rsvp
