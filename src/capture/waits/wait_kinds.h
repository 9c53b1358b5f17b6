#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "model/scheduling.h"
#include "platform/process/threads.h"

namespace rsvp {

// Classifies waits, and caches the system call of each call site. Frames are root first.
class WaitKinds {
 public:
  explicit WaitKinds(const Process& process) : process_(process) {}

  WaitKind of_blocked(Tid tid, const BlockedThread& thread, std::span<const LocationId> frames);
  // Here the call's number must come from the code, or from an earlier wait at the same place.
  WaitKind at_switch(Tid tid, const Registers& registers, bool is_uninterruptible,
                     std::span<const LocationId> frames);

  // Call often, since descriptor numbers are soon reused.
  void forget_descriptors() { descriptors_.clear(); }

 private:
  WaitKind at_call_site(Tid tid, const Registers& registers, bool is_uninterruptible,
                        std::span<const LocationId> frames);
  std::optional<long> call_at(Tid tid, const Registers& registers, std::span<const LocationId> frames);
  WaitKind of_call(Tid tid, std::optional<long> number, const Registers& registers, bool is_uninterruptible);

  const Process& process_;
  std::unordered_map<std::uint64_t, long> seen_calls_;  // by the innermost frames
  std::unordered_map<LocationId, std::optional<long>> decoded_calls_;
  std::unordered_map<int, WaitKind> descriptors_;
};

}  // namespace rsvp
