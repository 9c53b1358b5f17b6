#pragma once

#include <map>
#include <optional>
#include <span>
#include <unordered_map>

#include "model/scheduling.h"
#include "platform/process/threads.h"
#include "platform/sources/record.h"

namespace rsvp {

// Classifies waits, and caches the system call of each call site. Frames are root first.
class WaitKinds {
 public:
  WaitKind of_blocked(const Process& process, Tid tid, const BlockedThread& thread,
                      std::span<const LocationId> frames);
  WaitKind at_switch(const Process& process, Tid tid, const Record::Blocking& blocking,
                     std::span<const LocationId> frames);

  // Call often, since descriptor numbers are soon reused.
  void forget_descriptors() { descriptors_.clear(); }

 private:
  // The call, or the one that a resumed call goes on with, which must come from the code.
  std::optional<long> original_call(const Process& process, Tid tid, long number, const Registers& registers,
                                    std::span<const LocationId> frames);

  std::unordered_map<std::uint64_t, long> seen_calls_;  // by the innermost frames
  std::map<std::pair<Pid, int>, WaitKind> descriptors_;
};

}  // namespace rsvp
