#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/ids.h"

namespace rsvp {

// What a thread can wait for that has a known owner.
enum class LockKind : std::uint8_t {
  Mutex,
  WriteLock,  // a reader-writer lock that a writer holds
  Join,       // the end of a thread
  File,
};

struct LockWait {
  ThreadId thread;
  LockKind kind = LockKind::Mutex;
  std::string lock;  // its symbol, its address or its path; empty for a join
  // Any one of them can end the wait. A process holds a file lock, so that has all of its threads. Empty if
  // the holder is not profiled.
  std::vector<ThreadId> holders;
  bool has_timeout = false;
};

}  // namespace rsvp
