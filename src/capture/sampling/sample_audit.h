#pragma once

#include <cstdint>
#include <optional>

#include "capture/process/event_buffer.h"
#include "capture/sampling/missed_time.h"

namespace rsvp {

// Checks the samples against the kernel's own account of the target's time, and reports where they disagree.
class SampleAudit {
 public:
  explicit SampleAudit(EventBuffer& events) : events_(events) {}

  void set_sampling(const Sampling& sampling) { sampling_ = sampling; }

  void note_sample(Timestamp at, Duration weight, bool stopped_in_system_call = false);
  void note_loss(Timestamp at, std::uint64_t count, LossReason reason);
  void note_resources(Timestamp at, const Resources& resources);

  // All samples and losses up to this time have been noted.
  void settle(Timestamp until, Timestamp now);

 private:
  void check_for_skid();

  EventBuffer& events_;
  Sampling sampling_;
  MissedTime missed_;
  std::optional<Resources> first_;
  Resources last_;
  Duration sampled_{};
  Duration sampled_in_system_calls_{};
  bool warned_of_skid_ = false;
};

}  // namespace rsvp
