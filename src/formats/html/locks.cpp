// Deadlocks and contended locks.
#include "analysis/wording/lock_wording.h"
#include "analysis/wording/wording.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kDeadlocks = 8;
constexpr std::size_t kWaitersPerDeadlock = 16;
constexpr std::size_t kCallsOfWaiter = 100;
constexpr std::size_t kContendedLocks = 8;

Markup deadlock_card(const Snapshot& snapshot, const Deadlock& deadlock) {
  Markup card("<header><h3>{}</h3><p>{}</p></header>\n", deadlock_title(deadlock), deadlock_text(deadlock));
  for (const LockWaiter& waiter : at_most(kWaitersPerDeadlock, deadlock.cycle))
    card.add("<p><b>{}</b></p>\n{}", waiter_text(snapshot, waiter),
             stack_list(snapshot, waiter.stack, kCallsOfWaiter));
  card += left_out(deadlock.cycle.size(), kWaitersPerDeadlock, "more thread");
  if (!deadlock.blocked.empty()) card.add("<h4>Stuck behind it</h4>\n");
  for (const LockWaiter& waiter : at_most(kWaitersPerDeadlock, deadlock.blocked))
    card.add("<p>{}</p>\n", waiter_text(snapshot, waiter));
  card += left_out(deadlock.blocked.size(), kWaitersPerDeadlock, "more thread");
  return card;
}

}  // namespace

Section locks_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  Markup body;
  for (const Deadlock& deadlock : at_most(kDeadlocks, snapshot.locks.deadlocks))
    body.add("<article>{}</article>\n", deadlock_card(snapshot, deadlock));
  body += left_out(snapshot.locks.deadlocks.size(), kDeadlocks, "more deadlock");
  const std::vector<ContendedLock> locks = contended_locks(snapshot);
  for (const ContendedLock& lock : at_most(kContendedLocks, locks)) {
    if (!is_much_contended(snapshot, lock)) break;
    Markup card("<p><b>{}.</b> {}</p>\n", contention_text(snapshot, lock), holders_heading(lock));
    for (const LockHolder& holder : lock.holders)
      card.add("<p>{}: {}</p>\n", percent_text(holder.share), holder_text(snapshot, holder));
    body.add("<article>{}</article>\n", card);
  }
  return {"locks", "Locks", "who waited for which, and who held it", body};
}

}  // namespace rsvp::html
