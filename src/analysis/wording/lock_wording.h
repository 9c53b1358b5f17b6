#pragma once

#include <string>
#include <vector>

#include "analysis/locks/contended_locks.h"

// How deadlocks and contended locks are put into words, the same in the window and in reports.
namespace rsvp {

// "accounts_lock", "0x55d0c1e0", a path, or for a join "the end of worker".
std::string lock_name(const Snapshot& snapshot, const LockWait& wait);
// "mutex accounts_lock", "the lock on /run/app.lock", "the end of worker".
std::string lock_text(const Snapshot& snapshot, const LockWait& wait);
// The same with its holder: "mutex accounts_lock, which audit holds".
std::string awaited_text(const Snapshot& snapshot, const LockWait& wait);
// The names of the locks that a thread holds, and that the deadlock's threads wait for.
std::vector<std::string> locks_held_by(const Snapshot& snapshot, const Deadlock& deadlock, ThreadId thread);

// Where a stack leaves the program's own code: "transfer (bank.c:42)". Empty if it has none.
std::string own_call_text(const Snapshot& snapshot, StackId stack);

// "teller waits in transfer (bank.c:42) for mutex accounts_lock, which audit holds".
std::string waiter_text(const Snapshot& snapshot, const LockWaiter& waiter);
// "Deadlock" or "Possible deadlock".
std::string deadlock_title(const Deadlock& deadlock);
// "2 threads wait for each other, and 3 more are stuck behind them".
std::string deadlock_text(const Deadlock& deadlock);

// "Threads waited 4.1 s for cache_lock, in 410 waits, mostly in lookup (cache.c:31)".
std::string contention_text(const Snapshot& snapshot, const ContendedLock& lock);
// "It was held by:".
std::string_view holders_heading(const ContendedLock& lock);
// "indexer, running in rebuild (index.c:77)".
std::string holder_text(const Snapshot& snapshot, const LockHolder& holder);
// Both, as sentences.
std::string contention_sentences(const Snapshot& snapshot, const ContendedLock& lock);

// Whether its waits are long enough, for the length of the run, to be worth a word.
bool is_much_contended(const Snapshot& snapshot, const ContendedLock& lock);

}  // namespace rsvp
