#include "analysis/locks/deadlocks.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "analysis/paths/thread_process.h"

namespace rsvp {
namespace {

// Who waits for whom, among the threads that are stuck.
class WaitGraph {
 public:
  explicit WaitGraph(std::span<const LockWaiter> waiters) {
    for (const LockWaiter& waiter : waiters) {
      if (waiter.has_timeout || waiter.holders.empty() || !stuck_.emplace(waiter.thread, &waiter).second)
        continue;
      for (const ThreadId holder : waiter.holders) waiting_for_[holder].push_back(waiter.thread);
    }
    for (const auto& [holder, threads] : waiting_for_) {
      if (!stuck_.contains(holder)) take_with_those_behind({holder});
    }
  }

  std::vector<Deadlock> deadlocks() && {
    std::vector<Deadlock> found;
    // The root of the last search among those that wait for it lies in a set that waits for no other. This
    // is the first half of Kosaraju's algorithm for strongly connected components.
    std::vector<ThreadId> roots;
    for (WaitGraph rest = *this; !rest.stuck_.empty();) {
      roots.push_back(rest.stuck_.begin()->first);
      rest.take_with_those_behind({roots.back()});
    }
    for (const ThreadId root : roots | std::views::reverse) {
      if (!stuck_.contains(root)) continue;
      Deadlock& deadlock = found.emplace_back();
      std::vector<ThreadId> threads = awaited_from(root);
      for (const ThreadId thread : threads) deadlock.cycle.push_back(*stuck_.extract(thread).mapped());
      for (const LockWaiter* waiter : take_with_those_behind(std::move(threads)))
        deadlock.blocked.push_back(*waiter);
    }
    std::ranges::reverse(found);
    return found;
  }

 private:
  std::vector<const LockWaiter*> take_with_those_behind(std::vector<ThreadId> threads) {
    std::vector<const LockWaiter*> taken;
    for (const ThreadId thread : threads) stuck_.erase(thread);
    for (std::size_t i = 0; i < threads.size(); ++i) {
      const auto behind = waiting_for_.find(threads[i]);
      if (behind == waiting_for_.end()) continue;
      for (const ThreadId thread : behind->second) {
        const auto entry = stuck_.extract(thread);
        if (!entry) continue;
        taken.push_back(entry.mapped());
        threads.push_back(thread);
      }
    }
    return taken;
  }

  std::vector<ThreadId> awaited_from(ThreadId first) const {
    std::vector<ThreadId> threads{first};
    std::set<ThreadId> seen{first};
    for (std::size_t i = 0; i < threads.size(); ++i) {
      for (const ThreadId holder : stuck_.at(threads[i])->holders) {
        if (stuck_.contains(holder) && seen.insert(holder).second) threads.push_back(holder);
      }
    }
    return threads;
  }

  std::map<ThreadId, const LockWaiter*> stuck_;
  std::map<ThreadId, std::vector<ThreadId>> waiting_for_;  // by holder
};

}  // namespace

std::vector<Deadlock> deadlocks_among(std::span<const LockWaiter> waiters) {
  return WaitGraph(waiters).deadlocks();
}

void note_certainty(std::span<Deadlock> deadlocks, const Snapshot& snapshot) {
  if (deadlocks.empty()) return;
  std::set<ThreadId> stuck;
  for (const Deadlock& deadlock : deadlocks) {
    for (const LockWaiter& waiter : deadlock.cycle) stuck.insert(waiter.thread);
    for (const LockWaiter& waiter : deadlock.blocked) stuck.insert(waiter.thread);
  }
  std::set<ProcessId> with_free_thread;
  for (const Thread& thread : snapshot.threads) {
    if (thread.state != ThreadState::Ended && !stuck.contains(thread.id))
      with_free_thread.insert(thread.process);
  }
  for (Deadlock& deadlock : deadlocks) {
    const LockWaiter& first = deadlock.cycle.front();
    if (deadlock.cycle.size() == 1 && first.kind == LockKind::Mutex)
      deadlock.is_certain =
          !first.is_shared && !with_free_thread.contains(process_id_of(snapshot, first.thread));
  }
}

}  // namespace rsvp
