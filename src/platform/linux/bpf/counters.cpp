#include "platform/linux/bpf/counters.h"

#include <utility>

#include "platform/clock.h"

namespace rsvp {

BpfCounters::BpfCounters(const BpfPrograms& programs) : programs_(programs), read_at_(monotonic_now()) {}

KernelCounts BpfCounters::read(Timestamp now) {
  const double seconds = to_seconds(now - std::exchange(read_at_, now));
  const BpfCpu before = std::exchange(last_, programs_.sum_over_cpus());
  if (!calling_) {
    const auto guess = static_cast<std::uint64_t>(calls_per_second_ * std::max(0.0, seconds));
    calls_ = {calls_.calls + guess, calls_.estimated_calls + guess};
    if (!duty_.is_off() || duty_.skip_reading()) calling_ = programs_.attach("on_system_call");
  } else {
    const std::uint64_t fresh = last_.system_calls - before.system_calls;
    calls_.calls += fresh;
    calls_per_second_ = DutyCycle::rate_of(static_cast<double>(fresh), seconds);
    const auto all = static_cast<double>(last_.all_system_calls - before.all_system_calls);
    if (duty_.note_rate(DutyCycle::rate_of(all, seconds))) calling_.reset();
  }
  if (!receiving_ || !sending_) return {calls_};
  return {calls_, NetworkCounters{last_.received_bytes, last_.sent_bytes}};
}

}  // namespace rsvp
