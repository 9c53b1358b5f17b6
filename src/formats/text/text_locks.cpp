#include "analysis/wording/lock_wording.h"
#include "analysis/wording/wording.h"
#include "formats/text/text_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kListedDeadlocks = 8;
constexpr std::size_t kListedWaiters = 16;
constexpr std::size_t kListedLocks = 4;

}  // namespace

void write_deadlocks(TextPage& page, const Snapshot& snapshot, bool with_stacks) {
  const std::vector<Deadlock>& deadlocks = snapshot.locks.deadlocks;
  for (const Deadlock& deadlock : at_most(kListedDeadlocks, deadlocks)) {
    page.line("\n{}: {}", deadlock_title(deadlock), deadlock_text(deadlock));
    for (const LockWaiter& waiter : at_most(kListedWaiters, deadlock.cycle)) {
      page.line("  {}", waiter_text(snapshot, waiter));
      if (with_stacks) write_stack(page, snapshot, waiter.stack, "      ");
    }
    if (deadlock.cycle.size() > kListedWaiters)
      page.line("  and {} more", count_text(deadlock.cycle.size() - kListedWaiters));
    if (!deadlock.blocked.empty()) page.line("  Stuck behind it");
    for (const LockWaiter& waiter : at_most(kListedWaiters, deadlock.blocked))
      page.line("    {}", waiter_text(snapshot, waiter));
    if (deadlock.blocked.size() > kListedWaiters)
      page.line("    and {} more", count_text(deadlock.blocked.size() - kListedWaiters));
  }
  if (deadlocks.size() > kListedDeadlocks)
    page.line("\nThere are {}.", counted(deadlocks.size() - kListedDeadlocks, "more deadlock"));
}

void write_contention(TextPage& page, const Snapshot& snapshot) {
  const std::vector<ContendedLock> locks = contended_locks(snapshot);
  for (const ContendedLock& lock : at_most(kListedLocks, locks)) {
    if (!is_much_contended(snapshot, lock)) return;
    if (&lock == &locks.front()) page.line("\nContended locks");
    page.line("  {}. {}", contention_text(snapshot, lock), holders_heading(lock));
    for (const LockHolder& holder : lock.holders)
      page.line("  {:>8}  {}", percent_text(holder.share), holder_text(snapshot, holder));
  }
}

}  // namespace rsvp
