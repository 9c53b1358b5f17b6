#include "capture/memory/fault_accounting.h"

#include <limits>

namespace rsvp {
namespace {

// Each thread is part of the way to its next sample, on each CPU.
constexpr std::uint64_t kFinePeriodsInReserve = 4;
constexpr std::uint64_t kCoarsePeriodsInReserve = 2;
constexpr Duration kReserveLife = std::chrono::seconds(2);

}  // namespace

void FaultAccounting::note_fine_gap(FaultGrade left_to) {
  fine_since_ = Timestamp::max();
  coarsest_ = std::max(coarsest_, left_to);
}

void FaultAccounting::add(Timestamp time, FaultGrade grade, StackCounted fault) {
  held_.push_back({time, grade, std::move(fault)});
}

std::uint64_t FaultAccounting::weigh(bool fine, std::uint64_t at_most) {
  const auto period_of = [fine](const Held& held) {
    return (held.grade == FaultGrade::Fine) == fine ? faults_per_sample(held.grade) : 0;
  };
  std::uint64_t periods = 0;
  for (const Held& held : held_) periods += period_of(held);
  const std::uint64_t sum = std::min(periods, at_most);
  // The rounding error is carried forward, so that the amounts add up to `sum`.
  std::uint64_t unrounded = 0;
  for (Held& held : held_) {
    if (period_of(held) == 0) continue;
    unrounded += period_of(held) * sum;
    held.fault.amount = unrounded / periods;
    unrounded %= periods;
  }
  return sum;
}

void FaultAccounting::settle(Timestamp now, std::optional<std::uint64_t> count, bool is_last,
                             EventBuffer& events) {
  // The count may or may not include the later ones, so they wait, and so do their faults.
  const auto later =
      std::ranges::stable_partition(held_, [&](const Held& held) { return is_last || held.time <= now; });
  std::vector<Held> waiting(std::make_move_iterator(later.begin()), std::make_move_iterator(later.end()));
  held_.erase(later.begin(), later.end());
  std::uint64_t promised = 0;
  for (const Held& held : waiting) promised += faults_per_sample(held.grade);

  std::uint64_t left = count ? *count - std::min(*count, sent_) : std::numeric_limits<std::uint64_t>::max();
  for (const bool fine : {true, false}) {
    const std::uint64_t sum = weigh(fine, left);
    left -= sum;
    sent_ += sum;
  }
  for (Held& held : std::exchange(held_, std::move(waiting))) {
    if (held.fault.amount > 0) events.add(held.time, std::move(held.fault));
  }
  if (!count) return;

  const FaultGrade coarsest = std::exchange(coarsest_, FaultGrade::Fine);
  if (coarsest != FaultGrade::Fine && left != unclaimed_) {
    reserve_ = kCoarsePeriodsInReserve * faults_per_sample(coarsest);
    reserved_at_ = now;
  } else if (now - reserved_at_ >= kReserveLife) {
    reserve_ = kFinePeriodsInReserve * faults_per_sample(FaultGrade::Fine);
  }
  unclaimed_ = is_last ? 0 : std::min(left, reserve_ + promised);
  if (left == unclaimed_) return;
  sent_ += left - unclaimed_;
  events.add(now, StackCounted{{}, left - unclaimed_, {kNoStackLocation}});
}

}  // namespace rsvp
