#include "capture/sampling/sample_audit.h"

#include <algorithm>
#include <cmath>

#include "model/warn.h"

namespace rsvp {
namespace {

constexpr double kClockNoise = 0.05;
// The kernel splits CPU time into user and system time by sampling it, and coarsely.
constexpr double kUserClockNoise = 0.15;
constexpr Duration kEnoughToJudgeSkid = std::chrono::seconds(1);
constexpr double kNotableSkid = 0.08;

}  // namespace

std::uint64_t MissedTime::settle(Timestamp until, double noise, Duration period) {
  // CPU time comes in scheduler ticks, and each thread carries part of a period.
  const Duration slack = std::chrono::milliseconds(25) + 10 * period;
  std::uint64_t missed = 0;
  for (; !used_.empty() && used_.front().first <= until; used_.pop_front()) {
    const Timestamp end = used_.front().first;
    const Duration used = used_.front().second;
    const auto is_due = [end](const auto& entry) { return entry.first <= end; };
    for (const auto& entry : accounted_) shortfall_ -= is_due(entry) ? entry.second : Duration{};
    std::erase_if(accounted_, is_due);
    shortfall_ += used;
    allowance_ += std::chrono::duration_cast<Duration>(used * noise);

    if (shortfall_ > allowance_ + slack) {
      missed += static_cast<std::uint64_t>(shortfall_ / period);
      shortfall_ %= period;
      allowance_ = {};
    } else {
      // Neither a surplus nor an unused allowance is saved up to hide a later loss.
      const Duration forgiven = std::clamp(shortfall_, Duration{}, std::max(Duration{}, allowance_ - slack));
      shortfall_ = std::max(shortfall_ - forgiven, -slack);
      allowance_ = std::min(allowance_, slack);
    }
  }
  return missed;
}

void SampleAudit::note_sample(Timestamp at, Duration weight, bool stopped_in_system_call) {
  if (!is_in_bursts_) missed_.account(at, weight);
  sampled_ += weight;
  if (stopped_in_system_call) sampled_in_system_calls_ += weight;
}

void SampleAudit::note_loss(Timestamp at, std::uint64_t count, LossReason reason) {
  if (count > 0) events_.add(at, SamplesLost{count, reason});
  // A loss is reported when it is over, and belongs to the time before.
  const Duration lost = sampling_.period * static_cast<std::int64_t>(count);
  if (!is_in_bursts_) missed_.account(at - lost, lost);
}

void SampleAudit::note_resources(Timestamp at, const Resources& resources) {
  if (!first_) {
    first_ = resources;
  } else if (!std::exchange(skips_reading_, false) && !is_in_bursts_) {
    missed_.note_use(at, sampling_.includes_kernel_time ? resources.cpu_time - last_.cpu_time
                                                        : resources.user_time - last_.user_time);
  }
  last_ = resources;
}

void SampleAudit::settle(Timestamp until, Timestamp now) {
  const double noise = sampling_.includes_kernel_time ? kClockNoise : kUserClockNoise;
  if (const std::uint64_t missed = missed_.settle(until, noise, sampling_.period))
    events_.add(now, SamplesLost{missed, LossReason::Missed});
  check_for_skid();
}

// A stop request takes microseconds to reach another CPU. A thread that enters a system call meanwhile stops
// there, which inflates the share of system calls.
void SampleAudit::check_for_skid() {
  if (warned_of_skid_ || !first_ || sampled_ < kEnoughToJudgeSkid) return;
  const double excess =
      to_seconds(sampled_in_system_calls_ - (last_.system_time - first_->system_time)) / to_seconds(sampled_);
  if (excess < kNotableSkid) return;
  warned_of_skid_ = true;
  const long percent = std::lround(excess * 100);
  const bool has_exact_sampler = sampling_.abilities.brief_runs == Support::NeedsOtherSampler;
  events_.add(has_exact_sampler ? warning("ptrace_skid", percent) : warning("suspension_skid", percent));
}

}  // namespace rsvp
