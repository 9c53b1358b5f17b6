#pragma once

#include <optional>
#include <unordered_map>

#include "base/time.h"
#include "model/ids.h"
#include "platform/process/process.h"

// A process in a container has its own numbers for its threads, and may have its own clock.
namespace rsvp {

Pid inner_pid_of(const Process& process);

// How far its monotonic clock is ahead of rsvp's; nothing if that cannot be read any more.
std::optional<Duration> inner_clock_lead(const Process& process);

// A thread through which to read its memory, since the main one may have ended.
Tid living_thread_of(const Process& process);

class InnerTids {
 public:
  explicit InnerTids(const Process& process);

  // None for a thread that ended before it was seen. The threads are listed at most once for each `now`.
  Tid outer(Tid inner, Timestamp now);

 private:
  void list_threads();

  const Process& process_;
  bool differ_;
  Timestamp listed_at_;
  std::unordered_map<Tid, Tid> outer_;
  std::unordered_map<Tid, Tid> inner_;  // of those that lived at the last listing
};

}  // namespace rsvp
