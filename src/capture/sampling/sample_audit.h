#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "capture/process/event_buffer.h"

namespace rsvp {

// Compares the CPU time that the target used with the time that samples and known losses stand for. Whatever
// the cause, a shortfall beyond the noise of the two clocks is samples that are missing.
class MissedTime {
 public:
  void account(Timestamp at, Duration time) { accounted_.emplace_back(at, time); }
  // CPU time since the last call.
  void note_use(Timestamp at, Duration time) { used_.emplace_back(at, time); }

  // Judges the time up to `until`, which must all have been accounted for by now, and returns how many
  // samples were missed. `noise` is the share of CPU time that may go unaccounted without counting as missed.
  std::uint64_t settle(Timestamp until, double noise, Duration period);

 private:
  std::vector<std::pair<Timestamp, Duration>> accounted_;
  std::deque<std::pair<Timestamp, Duration>> used_;
  Duration shortfall_{};
  Duration allowance_{};
};

// Checks the samples against the kernel's own account of the target's time, and reports where they disagree.
class SampleAudit {
 public:
  explicit SampleAudit(EventBuffer& events) : events_(events) {}

  void set_sampling(const Sampling& sampling) { sampling_ = sampling; }

  // Samples from bursts are scaled to the time used, so there is nothing to check.
  void note_bursts(bool are_on) {
    is_in_bursts_ = are_on;
    missed_ = {};
    skips_reading_ = true;
  }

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
  bool is_in_bursts_ = false;
  bool skips_reading_ = false;  // the next one, which began in another phase
};

}  // namespace rsvp
