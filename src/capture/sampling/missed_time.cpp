#include "capture/sampling/missed_time.h"

#include <algorithm>

namespace rsvp {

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

}  // namespace rsvp
