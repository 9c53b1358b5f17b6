#pragma once

#include <memory>
#include <optional>

#include "analysis/causes/cause.h"
#include "analysis/profile/query.h"
#include "analysis/summary/call_place.h"
#include "analysis/transactions/transactions.h"

// The facts about a whole run that a report opens with. Each is empty if the run does not show it.
namespace rsvp {

// A function or a thread with fewer samples may owe its rank to chance.
inline constexpr std::uint64_t kFewestSamplesToRank = 10;

// How a program that is mostly off the CPU spends that time.
struct MainWait {
  ThreadId thread;      // the busiest, or else the main one
  double cpu_load = 0;  // of all processes, in cores
  double share = 0;     // of the thread's time, which it spent in `activity`
  Activity activity = Activity::Waiting;
  WaitKind kind = WaitKind::Unknown;  // unless one kind has most of the waiting
  CallPlace place;                    // empty unless one place has most of it; it has no line
  bool is_estimated = false;
};

// Only for a process that uses under half a core, and whose thread is off the CPU for over half of the time.
// Of the query, only the choice of threads and processes counts.
std::optional<MainWait> main_wait(const Snapshot& snapshot, const Query& query);

// The transactions of one name, and why the slow ones were slow.
struct SlowTransactions {
  std::string name;
  TransactionSummary summary;
  std::size_t in_group = 0;  // of summary.outliers, those that share the cause; 0 if none is slow
  Duration lost{};           // their time beyond the median
  std::shared_ptr<const Episode> worst;
  Cause cause;  // of that one
};

// Those with the cause that costs the most time. If none is slow, those with the longest call.
// `automatic` picks the requests or the event loops. Without it, those that the user has asked for are meant.
std::optional<SlowTransactions> slowest_transactions(const Snapshot& snapshot,
                                                     std::optional<TransactionSource> automatic = {});

// Resident sizes, in bytes.
struct MemoryChange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t peak = 0;
  // The size halfway through, or as near to that as readings are held. It tells a start-up from steady
  // growth.
  std::uint64_t midway = 0;
  Duration since_midway{};
};

std::optional<MemoryChange> memory_change(const Snapshot& snapshot);

}  // namespace rsvp
