#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"

namespace rsvp {

// A lock's address. It tells the locks of one process apart.
using LockKey = Id<struct LockTag, std::uint64_t>;

// Reading them takes some 50 microseconds for each.
inline constexpr std::size_t kMostLockWaits = 2048;

// What a thread can wait for that has a known owner.
enum class LockKind : std::uint8_t {
  Mutex,
  WriteLock,  // a reader-writer lock that a writer holds
  Join,       // the end of a thread, or of a child process
  File,
  Gil,
};

inline constexpr std::string_view kGilAsLock = "the GIL";

struct LockWait {
  ThreadId thread;
  LockKind kind = LockKind::Mutex;
  std::string lock;  // its symbol, its address or its path; empty for a join
  // Any one of them can end the wait. Any process that has the open file can release its lock, so that has
  // all of their threads, first those of the one that took it. Empty if the holder is not profiled.
  std::vector<ThreadId> holders;
  bool has_timeout = false;  // for a file, that it may have one
  bool is_shared = false;    // perhaps, between processes
};

}  // namespace rsvp
