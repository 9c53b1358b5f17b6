#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "capture/process/event_buffer.h"
#include "platform/sources/fault_sampler.h"

namespace rsvp {

// Weighs samples of page faults, so that they never add up to more than the process's own count, and sends
// what they leave of that count as faults without a stack.
class FaultAccounting {
 public:
  explicit FaultAccounting(std::uint64_t count_at_start) : sent_(count_at_start) {}

  // Each moment belongs to the fine samples or to the others, so that no fault counts twice.
  bool wants(Timestamp time, FaultGrade grade) const {
    return (grade == FaultGrade::Fine) == (time >= fine_since_);
  }
  // No fine sample is missing from this time on.
  void note_fine_since(Timestamp time) { fine_since_ = std::min(fine_since_, time); }
  // Until further notice, it is left to this grade.
  void note_fine_gap(FaultGrade left_to);

  void add(Timestamp time, FaultGrade grade, StackCounted fault);

  // The process's count was read after `now`, and all samples up to that reading have been added. Without a
  // count they keep their periods.
  void settle(Timestamp now, std::optional<std::uint64_t> count, bool is_last, EventBuffer& events);

 private:
  struct Held {
    Timestamp time;
    FaultGrade grade;
    StackCounted fault;
  };

  // Of the fine samples or of the others. Returns their sum.
  std::uint64_t weigh(bool fine, std::uint64_t at_most);

  std::vector<Held> held_;
  std::uint64_t sent_;
  Timestamp fine_since_ = Timestamp::max();
  FaultGrade coarsest_ = FaultGrade::Fine;  // that was relied on since the last settling
  std::uint64_t unclaimed_ = 0;             // faults that a sample to come may yet stand for
  std::uint64_t reserve_ = 0;
  Timestamp reserved_at_;
};

}  // namespace rsvp
