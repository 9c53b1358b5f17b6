#include "analysis/waits/timelines.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace rsvp {
namespace {

constexpr std::size_t kMostEndedTimelines = 2000;
// The path of the whole run is traced a little behind the present.
constexpr Duration kLeastAgeToForget = std::chrono::milliseconds(500);

Timestamp active_until(const Timeline& timeline) {
  if (timeline.ended_at) return *timeline.ended_at;
  const Timeline::Entry& last = timeline.entries.back();
  return last.sched_state.activity == Activity::Waiting ? last.time : Timestamp::max();
}

// A busy server has several marks for each switch, and they are half the size.
constexpr std::size_t kSocketMarksPerEntry = 4;

std::array<std::size_t, 5> lengths_of(const Timeline& timeline) {
  return {timeline.entries.size(), timeline.take_ups.size(),
          timeline.socket_marks.size() / kSocketMarksPerEntry, timeline.calls.size(),
          timeline.objects.size()};
}

std::size_t size_of(const Timeline& timeline) {
  const auto lengths = lengths_of(timeline);
  return std::reduce(lengths.begin(), lengths.end());
}

// Whole pages go without a copy. A short list has none to spare, and is copied.
template <class Items>
std::size_t drop_first(Items& items, std::size_t count) {
  const std::size_t size = items.size();
  if (size - count >= 4 * Items::kPageSize) {
    for (; count >= Items::kPageSize; count -= Items::kPageSize) items.drop_first_page();
  } else if (count > 0) {
    const Items all = std::exchange(items, {});
    for (std::size_t i = count; i < size; ++i) items.push_back(all[i]);
  }
  return size - items.size();
}

}  // namespace

std::optional<std::size_t> Timeline::index_before(Timestamp time) const {
  const std::size_t after = entries.partition_point([time](const Entry& entry) { return entry.time < time; });
  return after == 0 ? std::nullopt : std::optional(after - 1);
}

std::ranges::iota_view<std::size_t, std::size_t> Timeline::indices_in(const TimeRange& time) const {
  const std::size_t end =
      entries.partition_point([&](const Entry& entry) { return entry.time < time.until; });
  return std::views::iota(std::min(end, index_before(time.after + Duration(1)).value_or(0)), end);
}

Timeline::AwaitedObject Timeline::awaited_in(std::size_t index) const {
  const Timestamp time = entries[index].time;
  const std::size_t found = objects.partition_point([time](const auto& each) { return each.time < time; });
  return found < objects.size() && objects[found].time == time ? objects[found] : AwaitedObject{};
}

Timelines::Timelines(TimelineSlots slots) : slots_(std::move(slots)) {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].entries.empty()) continue;
    slot_of_.emplace(slots_[i].thread, i);
    by_active_until_.emplace(active_until(slots_[i]), slots_[i].thread);
  }
}

Timeline& Timelines::edit(ThreadId thread) {
  const auto [slot, is_new] =
      slot_of_.try_emplace(thread, free_slots_.empty() ? slots_.size() : free_slots_.back());
  if (is_new && !free_slots_.empty()) free_slots_.pop_back();
  Timeline& timeline = slots_.edit(slot->second);
  timeline.thread = thread;
  return timeline;
}

void Timelines::add(const Switch& change) {
  Timeline& timeline = edit(change.thread);
  auto& entries = timeline.entries;
  if (!entries.empty() && entries.back().sched_state.activity == change.to && change.to != Activity::Waiting)
    return;
  const Timestamp time = entries.empty() ? change.time : std::max(change.time, entries.back().time);
  if (auto& objects = timeline.objects;
      change.is_signal && !objects.empty() && !entries.empty() && objects.back().time == entries.back().time)
    objects.edit(objects.size() - 1).is_ended_by_signal = true;
  entries.push_back({time, {.activity = change.to}, change.waker});
  ++size_;
  if (change.waker.kind == Waker::Kind::Creator) timeline.creator = change.waker.thread;
  note_news(change.thread, timeline);
  if (logs_changes_) changes_.push_back({{time, change.thread, change.to, change.waker}});
}

void Timelines::describe_wait(ThreadId thread, Timestamp time, WaitKind kind, StackId stack, ObjectId object,
                              LockKey lock, ThreadId gil_holder) {
  const auto index = of(thread).index_before(time + Duration(1));
  if (!index) return;
  Timeline& timeline = edit(thread);
  SchedulerState& wait = timeline.entries.edit(*index).sched_state;
  if (wait.activity != Activity::Waiting) return;
  if (kind != WaitKind::Unknown) wait.kind = kind;
  if (stack) wait.stack = stack;
  if (const Timestamp begin = timeline.entries[*index].time;
      (object || lock || gil_holder) && (timeline.objects.empty() || timeline.objects.back().time < begin)) {
    timeline.objects.push_back({begin, object, lock, false, gil_holder});
    ++size_;
  }
  note_news(thread, timeline);
}

void Timelines::take_up(ThreadId thread, const Timeline::TakeUp& take_up) {
  auto& take_ups = edit(thread).take_ups;
  if (!take_ups.empty() && take_ups.back().time > take_up.time) return;
  take_ups.push_back(take_up);
  ++size_;
}

void Timelines::mark(ThreadId thread, const Timeline::SocketMark& mark) {
  auto& marks = edit(thread).socket_marks;
  marks.push_back(mark);
  if (marks.size() % kSocketMarksPerEntry == 0) ++size_;
}

void Timelines::add_call(ThreadId thread, const Timeline::Call& call) {
  edit(thread).calls.push_back(call);
  ++size_;
}

void Timelines::end(ThreadId thread, Timestamp time) {
  Timeline& timeline = edit(thread);
  if (timeline.ended_at) return;
  timeline.ended_at = time;
  ended_.push_back(thread);
  note_news(thread, timeline);
  if (logs_changes_) changes_.push_back({{time, thread}, true});
}

void Timelines::note_news(ThreadId thread, Timeline& timeline) {
  if (!std::exchange(timeline.has_news, true)) with_news_.push_back(thread);
}

void Timelines::settle(Timestamp until, const std::function<void(ThreadId, Timeline&)>& visit) {
  std::ranges::sort(with_news_);
  for (const ThreadId thread : std::exchange(with_news_, {})) {
    Timeline& timeline = edit(thread);
    timeline.has_news = false;
    if (timeline.entries.empty()) continue;
    by_active_until_.erase({timeline.active_until, thread});
    timeline.active_until = active_until(timeline);
    by_active_until_.emplace(timeline.active_until, thread);
    visit(thread, timeline);
    if (timeline.entries.back().time > until || timeline.ended_at.value_or(until) > until)
      note_news(thread, timeline);
  }
}

Timelines::Active Timelines::active_since(Timestamp time) const {
  Active active;
  for (auto each = by_active_until_.lower_bound({time, ThreadId{0}}); each != by_active_until_.end(); ++each)
    active.emplace_back(each->second, &of(each->second));
  return active;
}

const Timeline& Timelines::of(ThreadId thread) const {
  static const Timeline empty;
  const auto found = slot_of_.find(thread);
  return found == slot_of_.end() ? empty : slots_[found->second];
}

void Timelines::forget_ended(Timestamp now) {
  for (; ended_.size() > kMostEndedTimelines; ended_.pop_front()) {
    const auto entry = slot_of_.find(ended_.front());
    Timeline& timeline = slots_.edit(entry->second);
    if (timeline.has_news || now - *timeline.ended_at < kLeastAgeToForget) return;
    size_ -= size_of(timeline);
    by_active_until_.erase({timeline.active_until, entry->first});
    timeline = {};
    free_slots_.push_back(entry->second);
    slot_of_.erase(entry);
    has_forgotten_threads_ = true;
  }
}

void Timelines::trim(Timestamp now) {
  if (ended_.size() > 2 * kMostEndedTimelines) forget_ended(now);
  if (size_ <= entry_limit_) return;
  std::vector<std::size_t> lengths;
  for (const Timeline& timeline : slots_)
    std::ranges::copy_if(lengths_of(timeline), std::back_inserter(lengths),
                         [](std::size_t length) { return length > 0; });
  const auto size_at = [&](std::size_t cap) {
    std::size_t size = 0;
    for (const std::size_t length : lengths) size += std::min(cap, length);
    return size;
  };
  std::size_t cap = entry_limit_;
  while (cap > 2 && size_at(cap) > entry_limit_ * 2 / 3) cap = cap * 3 / 4;

  size_ = 0;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    Timeline& timeline = slots_.edit(slot);
    const auto excess = [cap](const auto& items) { return items.size() - std::min(cap, items.size()); };
    const std::size_t dropped =
        drop_first(timeline.entries, std::min(excess(timeline.entries), timeline.settled));
    timeline.settled -= dropped;
    timeline.dropped += dropped;
    drop_first(timeline.take_ups, excess(timeline.take_ups));
    drop_first(timeline.calls, excess(timeline.calls));
    drop_first(timeline.objects, excess(timeline.objects));
    const std::size_t marks = timeline.socket_marks.size();
    drop_first(timeline.socket_marks, marks - std::min(marks, cap * kSocketMarksPerEntry));
    size_ += size_of(timeline);
  }
}

void Timelines::move_stacks(const StackMove& move) {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    auto& entries = slots_.edit(slot).entries;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (const StackId stack = entries[i].sched_state.stack) entries.edit(i).sched_state.stack = move(stack);
      if (const StackId stack = entries[i].lent_stack) entries.edit(i).lent_stack = move(stack);
    }
  }
}

}  // namespace rsvp
