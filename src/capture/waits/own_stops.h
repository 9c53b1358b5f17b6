#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "capture/sources/stop_log.h"
#include "platform/sources/switch_tracer.h"

namespace rsvp {

// Removes the suspending sampler's stops from the switches. To the kernel they are waits like any other.
class OwnStopFilter {
 public:
  using Pass = std::function<void(const SwitchRecord&)>;
  OwnStopFilter(const StopLog& log, Pid own_pid, Pass pass)
      : log_(log), own_pid_(own_pid), pass_(std::move(pass)) {}

  void add(const SwitchRecord& record);
  // Passes on the switches that have been ambiguous for too long.
  void settle(Timestamp now);
  // The time of the oldest switch that is held back, or `time` if that is earlier.
  Timestamp oldest_or(Timestamp time) const;

 private:
  // A thread that blocks while a stop is pending may just have got to a wait of its own first.
  struct AmbiguousBlock {
    SwitchRecord blocked;
    std::optional<SwitchRecord> woken;
  };
  void resolve(const AmbiguousBlock& block, Timestamp until);

  const StopLog& log_;
  Pid own_pid_;
  Pass pass_;
  std::unordered_map<Tid, AmbiguousBlock> ambiguous_blocks_;
};

}  // namespace rsvp
