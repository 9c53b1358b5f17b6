#include "analysis/locks/contention_tracker.h"

#include <algorithm>
#include <map>

#include "analysis/paths/likely_waker.h"
#include "analysis/paths/path_steps.h"
#include "analysis/waits/gil_hold.h"
#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostContendedPlaces = 128;
// At each catch-up. Waits are picked in proportion to their length.
constexpr std::int64_t kMostLockWaitsTraced = 64;
constexpr std::size_t kMostEntriesOfHolders = 512;  // for each
constexpr std::size_t kMostThreadsSearchedForHolder = 64;

struct MutexWait {
  ThreadId thread;
  std::size_t index = 0;
  std::size_t place = 0;
  TimeRange time;
};

// A wait for the GIL times out every 5 ms, and begins again.
bool is_retry(const Snapshot& state, const Timeline& timeline, std::size_t index) {
  const auto earlier = gil_wait_before(state, timeline, index);
  return earlier && timeline.entries[*earlier + 1].waker.kind == Waker::Kind::Interrupt;
}

class HolderWalk {
 public:
  HolderWalk(const Snapshot& state, const Timelines& timelines, Timestamp since)
      : state_(state),
        timelines_(timelines),
        inference_(state, timelines, since, kMostThreadsSearchedForHolder) {}

  // Adds to `held` what the holders did, as if the wait had been of that length.
  void walk(const MutexWait& wait, Duration stands_for, LockContention& place, PathStep& held) {
    const double scale = to_seconds(stands_for) / to_seconds(wait.time.length());
    const auto add = [&](ThreadId thread, StackId stack, const SchedulerState& doing, Tally tally) {
      tally.weight = std::chrono::round<Duration>(tally.time() * scale).count();
      held.weights.push_back({thread, stack ? stack : kNoStack, doing.activity, doing.kind, tally});
    };
    const LockKey lock = timelines_.of(wait.thread).awaited_in(wait.index).lock;
    const bool is_for_gil =
        waits_for_gil(state_, timelines_.of(wait.thread).entries[wait.index].own_or_lent_stack());
    std::optional<WakerInference::WakeUp> at = waker_of(wait.thread, wait.index, place);
    // The GIL can change hands within one wait.
    Timestamp since = is_for_gil && at ? at->time : wait.time.after;
    for (std::size_t left = kMostEntriesOfHolders; at && at->time > wait.time.after && left > 0; --left) {
      if (at->time <= since) {
        const GilHold hold = gil_hold_before(state_, timelines_, wait.thread, wait.index, at->time);
        since = std::max(hold.since, wait.time.after);
        if (hold.holder) {
          at->waker = hold.holder;
        } else if (since > wait.time.after) {
          at->time = since;
          continue;
        }
      }
      const Timeline& timeline = timelines_.of(at->waker);
      const auto index = timeline.index_before(at->time);
      if (!index) return;
      const SchedulerState& doing = timeline.entries[*index].sched_state;
      const Timestamp begin = std::max(since, timeline.entries[*index].time);
      if (doing.activity == Activity::Waiting && may_be_same_lock(timeline, *index, lock)) {
        const Timestamp before = at->time;
        at = waker_of(at->waker, *index, place);
        if (at) at->time = std::min(at->time, before);
        continue;
      }
      if (is_for_gil && doing.activity == Activity::Waiting &&
          timeline.awaited_in(*index).gil_holder != at->waker)
        return;
      if (doing.activity == Activity::Running) {
        const auto& samples = state_.cpu.recent;
        for (std::size_t i = first_after(samples, begin); i < samples.size() && samples[i].time <= at->time;
             ++i) {
          if (samples[i].thread == at->waker) add(at->waker, samples[i].stack, doing, {1, samples[i].weight});
        }
      } else if (doing.activity != Activity::Unknown) {
        add(at->waker, doing.stack, doing, {0, at->time - begin});
      }
      at->time = begin;
    }
  }

 private:
  bool may_be_same_lock(const Timeline& timeline, std::size_t index, LockKey lock) const {
    const Timeline::Entry& entry = timeline.entries[index];
    const StackId stack = entry.own_or_lent_stack();
    const LockKey its = timeline.awaited_in(index).lock;
    return waits_for_mutex(state_, stack) && (!its || !lock || its == lock);
  }

  std::optional<WakerInference::WakeUp> waker_of(ThreadId thread, std::size_t index, LockContention& place) {
    const Timeline& timeline = timelines_.of(thread);
    const bool has_waker =
        index + 1 < timeline.entries.size() && timeline.entries[index + 1].waker.kind == Waker::Kind::Thread;
    if (const ThreadId holder = timeline.awaited_in(index).gil_holder;
        holder && holder != thread && !has_waker)
      return {{holder, std::min(timeline.end_of(index), state_.caught_up_at)}};
    if (index + 1 == timeline.entries.size() || timeline.awaited_in(index).is_ended_by_signal)
      return std::nullopt;
    const Timeline::Entry& next = timeline.entries[index + 1];
    if (next.waker.kind == Waker::Kind::Thread) return {{next.waker.thread, next.time}};
    if (next.waker.kind != Waker::Kind::Unknown) return std::nullopt;
    auto likely = inference_.likely_wake_up(thread, timeline.entries[index], next.time);
    place.is_inferred = place.is_inferred || likely;
    return likely;
  }

  const Snapshot& state_;
  const Timelines& timelines_;
  WakerInference inference_;
};

// A wait without a stack of its own has no name for its lock either, and takes that of its place.
std::size_t place_for(StackId stack, std::optional<ObjectId> lock, std::vector<LockContention>& contention) {
  const auto found = std::ranges::find_if(contention, [&](const LockContention& each) {
    return each.waits_in == stack && each.lock == lock.value_or(each.lock);
  });
  const auto index = static_cast<std::size_t>(found - contention.begin());
  if (found == contention.end()) contention.push_back({lock.value_or(ObjectId{}), stack});
  return index;
}

}  // namespace

void add_contention(std::span<const SettledEntries> settled, const Snapshot& state,
                    const Timelines& timelines, std::vector<LockContention>& contention) {
  std::vector<MutexWait> waits;
  Duration waited{};
  Timestamp since = state.caught_up_at;
  for (const SettledEntries& entries : settled) {
    const Timeline& timeline = timelines.of(entries.thread);
    for (std::size_t i = entries.begin; i < entries.end; ++i) {
      const Timeline::Entry& entry = timeline.entries[i];
      const StackId stack = entry.own_or_lent_stack();
      const TimeRange time{entry.time, timeline.end_of(i)};
      if (entry.sched_state.activity != Activity::Waiting || time.length() <= Duration{} ||
          !waits_for_mutex(state, stack))
        continue;
      const std::size_t place = place_for(
          stack, entry.sched_state.stack ? std::optional(timeline.awaited_in(i).object) : std::nullopt,
          contention);
      if (!is_retry(state, timeline, i)) ++contention[place].waits;
      contention[place].waited += time.length();
      waited += time.length();
      since = std::min(since, time.after);
      waits.push_back({entries.thread, i, place, time});
    }
  }
  if (waits.empty()) return;

  const Duration step =
      std::ssize(waits) <= kMostLockWaitsTraced ? Duration(1) : waited / kMostLockWaitsTraced;
  HolderWalk walk(state, timelines, since);
  std::map<std::size_t, PathStep> held;
  Duration passed = step / 2;
  for (const MutexWait& wait : waits) {
    passed += wait.time.length();
    const Duration stands_for = passed - passed % step;
    passed -= stands_for;
    if (stands_for > Duration{}) walk.walk(wait, stands_for, contention[wait.place], held[wait.place]);
  }
  for (auto& [place, sums] : held) {
    sum_weights(sums.weights);
    auto holders = std::make_shared<TypicalPath>(*contention[place].holders);
    holders->add({.path = {std::move(sums)}});
    contention[place].holders = std::move(holders);
  }
  if (contention.size() <= kMostContendedPlaces) return;
  std::ranges::stable_sort(contention, std::greater{}, &LockContention::waited);
  contention.resize(kMostContendedPlaces * 3 / 4);
}

void move_stacks(LockRecord& record, const StackMove& move) {
  const auto move_all = [&](std::vector<LockWaiter>& waiters) {
    for (LockWaiter& waiter : waiters) waiter.stack = move(waiter.stack);
  };
  move_all(record.waiters);
  for (Deadlock& deadlock : record.deadlocks) {
    move_all(deadlock.cycle);
    move_all(deadlock.blocked);
  }
  for (LockContention& place : record.contention) {
    place.waits_in = move(place.waits_in);
    place.holders = with_moved_stacks(*place.holders, move);
  }
}

}  // namespace rsvp
