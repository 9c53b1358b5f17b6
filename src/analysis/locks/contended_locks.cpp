#include "analysis/locks/contended_locks.h"

#include <algorithm>
#include <map>

#include "analysis/transactions/transaction_statistics.h"
#include "analysis/wording/path_wording.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostHoldersOfLock = 4;
constexpr double kLeastShareOfHolder = 0.01;

std::vector<LockHolder> holders_from(const Snapshot& snapshot, const std::vector<StackWeight>& weights,
                                     Duration waited) {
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
    const double share = to_seconds(doing.length()) / to_seconds(std::max(known, waited));
    if (share < kLeastShareOfHolder) continue;
    holders.push_back(
        {is_one_thread ? thread_name(snapshot, thread) : pool + " threads", std::move(doing), share});
  }
  std::ranges::stable_sort(holders, std::greater{}, &LockHolder::share);
  holders.resize(std::min(holders.size(), kMostHoldersOfLock));
  return holders;
}

}  // namespace

std::vector<ContendedLock> contended_locks(const Snapshot& snapshot) {
  struct Sum {
    ContendedLock lock;
    Duration longest{};
    std::vector<StackWeight> weights;
  };
  std::map<std::pair<ObjectId, FunctionId>, Sum> sums;
  for (const LockContention& place : snapshot.locks.contention) {
    const FunctionId function =
        place.lock ? FunctionId{}
                   : call_place_of(snapshot, source_frames_of(snapshot, place.waits_in)).caller.function;
    Sum& sum = sums[{place.lock, function}];
    sum.lock.lock = place.lock;
    if (place.waited > sum.longest) sum.lock.waits_in = place.waits_in;
    sum.longest = std::max(sum.longest, place.waited);
    sum.lock.waits += place.waits;
    sum.lock.waited += place.waited;
    sum.lock.is_inferred = sum.lock.is_inferred || place.is_inferred;
    sum.weights.insert(sum.weights.end(), place.holders->weights.begin(), place.holders->weights.end());
  }
  std::vector<ContendedLock> locks;
  locks.reserve(sums.size());
  for (auto& [key, sum] : sums) {
    sum.lock.holders = holders_from(snapshot, sum.weights, sum.lock.waited);
    locks.push_back(std::move(sum.lock));
  }
  std::ranges::stable_sort(locks, std::greater{}, &ContendedLock::waited);
  return locks;
}

}  // namespace rsvp
