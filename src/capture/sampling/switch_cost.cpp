#include "capture/sampling/switch_cost.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/warn.h"

namespace rsvp {
namespace {

constexpr Duration kEnoughToJudgeSwitches = std::chrono::seconds(1);
// Of the target's CPU time, or of one core if it uses less.
constexpr double kNotableSwitchCost = 0.1;

}  // namespace

void SwitchCost::note(Duration interval, std::uint64_t switches, Duration cpu_time, Rights rights) {
  if (interval == Duration{}) cpu_time_before_ = cpu_time;
  elapsed_ += interval;
  switches_ += switches;
  if (has_warned_ || elapsed_ < kEnoughToJudgeSwitches) return;

  const double seconds = to_seconds(std::exchange(elapsed_, {}));
  const double cores = to_seconds(cpu_time - std::exchange(cpu_time_before_, cpu_time)) / seconds;
  const double per_second = static_cast<double>(std::exchange(switches_, 0)) / seconds;
  const double each = to_seconds(per_switch_());
  has_warned_ = each * per_second > kNotableSwitchCost * std::max(1.0, cores);
  if (!has_warned_) return;

  events_.add(warning("switches_slowed", std::max(1L, std::lround(each * 1e6)),
                      std::lround(per_second / 1000), advice_on_rights(rights, ", so ")));
}

}  // namespace rsvp
