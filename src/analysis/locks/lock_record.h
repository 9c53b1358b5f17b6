#pragma once

#include <memory>
#include <vector>

#include "analysis/causes/typical_path.h"
#include "model/locks.h"

namespace rsvp {

// A thread that waits for a lock, and where.
struct LockWaiter : LockWait {
  StackId stack;
};

struct Deadlock {
  std::vector<LockWaiter> cycle;    // each waits for the next, and the last for the first
  std::vector<LockWaiter> blocked;  // the others that can never go on because of it
  bool is_certain = true;
};

// The waits for a mutex at one place.
struct LockContention {
  ObjectId lock;  // none if it has no symbol
  StackId waits_in;
  std::uint64_t waits = 0;
  Duration waited{};
  bool is_inferred = false;  // some of the holders
  // What the holders did meanwhile. It is estimated from some of the waits, and covers those whose holder is
  // known.
  std::shared_ptr<const TypicalPath> holders = std::make_shared<const TypicalPath>();
};

struct LockRecord {
  std::vector<LockWaiter> waiters;  // now, and for a while
  std::vector<Deadlock> deadlocks;  // now, or until their threads were killed
  std::vector<LockContention> contention;
};

}  // namespace rsvp
