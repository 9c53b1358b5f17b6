#include "analysis/locks/contended_locks.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/paths/path_steps.h"
#include "analysis/paths/thread_process.h"
#include "analysis/transactions/transaction_statistics.h"
#include "analysis/wording/path_wording.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostHoldersOfLock = 4;
constexpr double kLeastShareOfHolder = 0.01;
// Wrong guesses are spread thinly over threads that merely ran at the time.
constexpr double kLeastShareOfInferredHolder = 0.2;
constexpr std::size_t kMostUnfinishedTraced = 32;

std::vector<LockHolder> holders_from(const Snapshot& snapshot, const std::vector<StackWeight>& weights,
                                     const ContendedLock& lock) {
  std::map<std::tuple<std::string, Activity, WaitKind>, std::vector<StackWeight>> groups;
  std::map<ThreadId, Duration> by_thread;
  Duration known{};
  for (const StackWeight& weight : weights) {
    groups[{pool_name(bare_thread_name(snapshot, weight.thread)), weight.activity, weight.kind}].push_back(
        weight);
    by_thread[weight.thread] += weight.tally.time();
    known += weight.tally.time();
  }
  std::vector<LockHolder> holders;
  if (known <= Duration{}) return holders;
  for (auto& [key, own] : groups) {
    const auto& [pool, activity, kind] = key;
    const ThreadId thread =
        std::ranges::max(own, {}, [&](const StackWeight& each) { return by_thread[each.thread]; }).thread;
    bool is_one_thread = true;
    PathStep doing{.thread = thread, .state = activity, .kind = kind};
    for (StackWeight& weight : own) {
      is_one_thread = std::exchange(weight.thread, thread) == thread && is_one_thread;
      doing.end += weight.tally.time();
    }
    doing.weights = std::move(own);
    const double share = to_seconds(doing.length()) / to_seconds(std::max(known, lock.waited));
    if (share < (lock.is_inferred ? kLeastShareOfInferredHolder : kLeastShareOfHolder)) continue;
    holders.push_back(
        {is_one_thread ? thread_name(snapshot, thread) : pool + " threads", std::move(doing), share});
  }
  std::ranges::stable_sort(holders, std::greater{}, &LockHolder::share);
  holders.resize(std::min(holders.size(), kMostHoldersOfLock));
  return holders;
}

// Its owner is taken to have had the lock throughout, since a release would have woken a waiter.
std::vector<StackWeight> work_of_holder(const Snapshot& snapshot, const Thread& holder, Timestamp since) {
  std::vector<StackWeight> weights;
  const auto& samples = snapshot.cpu.recent;
  for (std::size_t i = first_after(samples, since); i < samples.size(); ++i) {
    if (samples[i].thread == holder.id)
      weights.push_back(
          {holder.id, samples[i].stack, Activity::Running, WaitKind::Unknown, {1, samples[i].weight}});
  }
  if (const SchedulerState& state = holder.sched_state;
      state.activity == Activity::Waiting && holder.sched_state_since)
    weights.push_back({holder.id,
                       state.stack,
                       state.activity,
                       state.kind,
                       {0, snapshot.caught_up_at - std::max(since, *holder.sched_state_since)}});
  sum_weights(weights);
  return weights;
}

class LockSums {
 public:
  explicit LockSums(const Snapshot& snapshot) : snapshot_(snapshot) {}

  void add(const std::string& name, const LockContention& place, const std::vector<StackWeight>& weights) {
    const FunctionId function =
        name.empty() ? call_place_of(snapshot_, source_frames_of(snapshot_, place.waits_in)).caller.function
                     : FunctionId{};
    Sum& sum = sums_[{name, function}];
    sum.lock.lock = name;
    if (place.waited > sum.longest) sum.lock.waits_in = place.waits_in;
    sum.longest = std::max(sum.longest, place.waited);
    sum.lock.waits += place.waits;
    sum.lock.waited += place.waited;
    sum.lock.is_inferred = sum.lock.is_inferred || place.is_inferred;
    sum.weights.insert(sum.weights.end(), weights.begin(), weights.end());
  }

  void add_unfinished() {
    std::set<ThreadId> deadlocked;
    for (const Deadlock& deadlock : snapshot_.locks.deadlocks) {
      for (const auto* waiters : {&deadlock.cycle, &deadlock.blocked}) {
        for (const LockWaiter& waiter : *waiters) deadlocked.insert(waiter.thread);
      }
    }
    std::size_t traced = 0;
    for (const LockWaiter& waiter : snapshot_.locks.waiters) {
      const Thread* thread = find_thread(snapshot_, waiter.thread);
      if (waiter.kind == LockKind::Join || waiter.kind == LockKind::File || waiter.kind == LockKind::Gil ||
          thread == nullptr || !thread->sched_state_since || thread->sched_state.stack != waiter.stack ||
          deadlocked.contains(waiter.thread))
        continue;
      const Timestamp since = *thread->sched_state_since;
      const Thread* holder =
          waiter.holders.empty() ? nullptr : find_thread(snapshot_, waiter.holders.front());
      add(waiter.lock.starts_with("0x") ? "" : waiter.lock,
          {.waits_in = waiter.stack, .waits = 1, .waited = snapshot_.caught_up_at - since},
          holder != nullptr && ++traced <= kMostUnfinishedTraced ? work_of_holder(snapshot_, *holder, since)
                                                                 : std::vector<StackWeight>());
    }
  }

  std::vector<ContendedLock> locks() && {
    std::vector<ContendedLock> locks;
    locks.reserve(sums_.size());
    for (auto& [key, sum] : sums_) {
      sum.lock.holders = holders_from(snapshot_, sum.weights, sum.lock);
      locks.push_back(std::move(sum.lock));
    }
    std::ranges::stable_sort(locks, std::greater{}, &ContendedLock::waited);
    return locks;
  }

 private:
  struct Sum {
    ContendedLock lock;
    Duration longest{};
    std::vector<StackWeight> weights;
  };

  const Snapshot& snapshot_;
  std::map<std::pair<std::string, FunctionId>, Sum> sums_;
};

}  // namespace

std::vector<ContendedLock> contended_locks(const Snapshot& snapshot) {
  LockSums sums(snapshot);
  for (const LockContention& place : snapshot.locks.contention)
    sums.add(place.lock ? snapshot[place.lock] : "", place, place.holders->weights);
  sums.add_unfinished();
  return std::move(sums).locks();
}

}  // namespace rsvp
