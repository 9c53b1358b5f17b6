#include "capture/threads/thread_poller.h"

#include <algorithm>
#include <unordered_set>

#include "platform/descriptor.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStaysWarm = 2s;
constexpr Duration kWorthASweep = 200us;
constexpr Duration kWorthAnEarlySweep = 20ms;
constexpr Duration kCheckInterval = 5ms;
constexpr Duration kListInterval = 250ms;
// After a task, it backs off for this many times the task's duration.
constexpr int kBackOffAfterUrgentWork = 100;
constexpr int kBackOffAfterRoutineWork = 500;
// The kernel adds up all threads for the process's clock.
constexpr Duration kBackOffPerSummedThread = 50us;
constexpr Duration kSweepCostPerThread = 7us;

// Its count of owners is that of the pollers, and one.
std::shared_ptr<const void> share_of_descriptors() {
  static const auto share = std::make_shared<int>();
  return share;
}

}  // namespace

ThreadPoller::ThreadPoller(const Process& process, const Clock& clock, std::size_t few, Listener listener)
    : process_(process),
      clock_(clock),
      few_(few),

      listener_(std::move(listener)),
      descriptors_(descriptor_limit() / 4),
      share_(share_of_descriptors()),
      new_threads_(process) {}

void ThreadPoller::poll(Timestamp now, Duration sweep_slice, std::optional<Duration> process_time) {
  discover(now);

  // Read before the threads' clocks, it cannot be ahead of them.
  const bool check = !cold_.empty() && to_sweep_.empty() && (process_time || now >= next_check_);
  if (check && !process_time) {
    process_time = process_.cpu_time();
    next_check_ = now + kCheckInterval + kBackOffPerSummedThread * static_cast<int>(count());
  }
  poll_warm(now);

  // Soon after a sweep, another needs much more unexplained time than ended threads left in the last one.
  const Duration worth_a_sweep =
      now >= sweep_backs_off_until_ ? kWorthASweep : kWorthAnEarlySweep + 4 * last_remainder_;
  if (check && (process_time ? *process_time - explained_ - baseline_ > worth_a_sweep
                             : now >= sweep_backs_off_until_)) {
    unexplained_at_sweep_ = process_time.value_or(explained_) - explained_;

    // Threads that have used the most time are the likeliest, and are swept first, from the back.
    for (const auto& [tid, clock] : cold_) to_sweep_.emplace_back(clock.cpu_time, tid);
    std::ranges::sort(to_sweep_);
  }
  if (!to_sweep_.empty()) sweep_cold(now, sweep_slice);
}

void ThreadPoller::discover(Timestamp now) {
  const bool is_settled = now - last_created_at_ > kStaysWarm;
  if (is_settled && now - discovered_at_ < kCheckInterval) return;
  discovered_at_ = now;
  if (const auto new_threads = new_threads_.new_threads(); new_threads && listed_at_) {
    for (const Tid tid : *new_threads) add(tid, true, now);
  } else {
    needs_listing_ = true;
  }
  const Duration back_off =
      needs_listing_
          ? listing_cost_ * kBackOffAfterUrgentWork
          : std::max(is_settled ? kListInterval : kCheckInterval,
                     listing_cost_ * (is_settled ? kBackOffAfterRoutineWork : kBackOffAfterUrgentWork));
  if (listed_at_ && now < *listed_at_ + back_off) return;

  const Duration before = clock_.cpu_time();
  const std::vector<Tid> tids = process_.threads();
  listing_cost_ = clock_.cpu_time() - before;
  const bool is_first = !std::exchange(listed_at_, now);
  needs_listing_ = false;
  // In a process with many threads they start cold, and a sweep finds those that run.
  for (const Tid tid : tids)
    add(tid, !is_first, is_first && tids.size() > few_ ? std::nullopt : std::optional(now));
  if (is_first) baseline_ = process_.cpu_time().value_or(Duration{});

  // A list that is read while threads end can skip living ones, so their absence is checked.
  const std::unordered_set<Tid> listed(tids.begin(), tids.end());
  std::vector<Tid> missing;
  for (const auto& [tid, clock] : cold_) {
    if (!listed.contains(tid) && !process_.probe(tid)->clock()) missing.push_back(tid);
  }
  for (const Tid tid : missing) remove(tid);
}

void ThreadPoller::add(Tid tid, bool created_during_run, std::optional<Timestamp> ran_at) {
  if (warm_.contains(tid) || cold_.contains(tid)) return;
  auto probe = process_.probe(tid);
  const auto clock = probe->clock();
  if (!clock) return;
  if (created_during_run) last_created_at_ = discovered_at_;
  if (listener_.found) listener_.found({tid, *probe, *clock});
  if (!ran_at) {
    cold_[tid] = *clock;
  } else {
    if (warm_.size() >= max_open_probes()) probe->close_descriptors();
    warm_.emplace(tid, WarmThread{std::move(probe), created_during_run ? ThreadClock{} : *clock, *ran_at});
  }
}

void ThreadPoller::remove(Tid tid) {
  warm_.erase(tid);
  cold_.erase(tid);
  listener_.gone(tid);
}

void ThreadPoller::note_clock(Tid tid, WarmThread& thread, const ThreadClock& clock, Timestamp now) {
  const ThreadClock before = std::exchange(thread.clock, clock);
  const bool progressed = clock.has_run_since(before);
  // An exec can put another thread under the same tid.
  const Duration used = std::max(Duration{}, clock.cpu_time - before.cpu_time);
  explained_ += used;
  if (progressed) thread.ran_at = now;
  listener_.polled(
      {tid, *thread.probe, clock, used, progressed, clock.runs - std::min(clock.runs, before.runs)});
}

void ThreadPoller::poll_warm(Timestamp now) {
  std::size_t open_probes = 0;
  for (auto next = warm_.begin(); next != warm_.end();) {
    auto& [tid, thread] = *next++;
    const auto clock = thread.probe->clock();
    if (!clock) {
      remove(tid);
      continue;
    }
    note_clock(tid, thread, *clock, now);
    if (count() > few_ && now - thread.ran_at > kStaysWarm) {
      cold_[tid] = *clock;
      warm_.erase(Tid{tid});
    } else if (++open_probes > max_open_probes()) {
      thread.probe->close_descriptors();
    }
  }
}

void ThreadPoller::sweep_cold(Timestamp now, Duration slice) {
  // Counted rather than timed, so that a busy machine does not shrink the slice to nothing.
  for (auto left = slice / kSweepCostPerThread; !to_sweep_.empty() && left > 0; --left) {
    const auto thread = cold_.find(to_sweep_.back().second);
    to_sweep_.pop_back();
    if (thread == cold_.end()) continue;
    const auto [tid, known] = *thread;
    const auto clock = process_.probe(tid)->clock();
    if (!clock) {
      remove(tid);
    } else if (clock->has_run_since(known)) {
      unexplained_at_sweep_ -= clock->cpu_time - known.cpu_time;
      cold_.erase(thread);
      WarmThread& woken = warm_.emplace(tid, WarmThread{process_.probe(tid), known, now}).first->second;
      note_clock(tid, woken, *clock, now);
      woken.probe->close_descriptors();
      // If this misses another thread's time, the next check finds it.
      if (unexplained_at_sweep_ <= baseline_) to_sweep_.clear();
    }
  }
  if (!to_sweep_.empty()) return;
  // What is still unexplained went to threads that have ended.
  last_remainder_ = std::max(Duration{}, unexplained_at_sweep_ - baseline_);
  baseline_ += last_remainder_;
  sweep_backs_off_until_ =
      now + kSweepCostPerThread * kBackOffAfterUrgentWork * static_cast<int>(cold_.size());
}

}  // namespace rsvp
