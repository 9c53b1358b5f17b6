#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "capture/process/event_buffer.h"
#include "platform/sources/fault_sampler.h"

namespace rsvp {

// Reconciles sampled page faults with the process's exact count of them. A sample nominally stands for
// faults_per_sample() of its grade, but grades are switched on and off and buffers overflow, so the samples
// do not add up to the count. settle() divides the faults that have not been sent yet, in this order:
//
//   | fine samples | coarser samples | reserve, for samples to come | [no stack] |
//
// Samples are scaled down if they claim more than is left. The reserve is a few sampling periods, since each
// thread is part of the way to its next sample, and the last settle() keeps none. So the amounts sent never
// exceed the count, and equal it in the end.
class FaultAccounting {
 public:
  explicit FaultAccounting(std::uint64_t count_at_start) : sent_(count_at_start) {}

  // Each moment belongs to the fine samples or to the others, so that no fault counts twice.
  bool wants(Timestamp time, FaultGrade grade) const {
    return (grade == FaultGrade::Fine) == (time >= fine_since_);
  }
  // No fine sample is missing from this time on.
  void note_fine_since(Timestamp time) { fine_since_ = std::min(fine_since_, time); }
  // Until the next note_fine_since(), faults are left to the samples of this grade.
  void note_fine_gap(FaultGrade left_to);

  void add(Timestamp time, FaultGrade grade, StackCounted fault);

  // `count` must have been read after `now`, and all samples up to that read added. Without a count, samples
  // keep their nominal weights.
  void settle(Timestamp now, std::optional<std::uint64_t> count, bool is_last, EventBuffer& events);

 private:
  struct Held {
    Timestamp time;
    FaultGrade grade;
    StackCounted fault;
  };

  // Sets the amounts of the fine samples, or of the others, and returns their sum.
  std::uint64_t weigh(bool fine, std::uint64_t at_most);

  std::vector<Held> held_;
  std::uint64_t sent_;
  Timestamp fine_since_ = Timestamp::max();
  FaultGrade coarsest_ = FaultGrade::Fine;  // in use since the last settle()
  std::uint64_t unclaimed_ = 0;             // faults that a sample to come may yet stand for
  std::uint64_t reserve_ = 0;
  Timestamp reserved_at_;
};

}  // namespace rsvp
