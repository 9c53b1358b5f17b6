#pragma once

#include <string>
#include <vector>

#include "analysis/paths/step_place.h"
#include "analysis/summary/call_place.h"

namespace rsvp {

// One thing that the holders of a lock did while others waited for it.
struct LockHolder {
  std::string threads;  // a thread's name, or that of its pool
  PathStep doing;       // its thread is the one that held it longest, and its length is all of their time
  double share = 0;     // of the time that was waited, for some of which no holder may be known
};

struct ContendedLock {
  std::string lock;  // empty if it has no symbol
  StackId waits_in;  // where the most time was lost
  std::uint64_t waits = 0;
  Duration waited{};
  bool is_inferred = false;
  std::vector<LockHolder> holders;  // the greatest share first
};

// With the long waits that have not ended, other than in a deadlock. The longest waited for first.
// Locks without a symbol are told apart by the function that waits for them.
std::vector<ContendedLock> contended_locks(const Snapshot& snapshot);

}  // namespace rsvp
