#include "capture/sampling/burst_policy.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/warn.h"

namespace rsvp {
namespace {

constexpr Duration kEnoughToJudgeSwitches = std::chrono::milliseconds(500);
// Of the target's CPU time, or of one core if it uses less. Bursts end at half of it.
constexpr double kNotableSwitchCost = 0.1;
constexpr double kLeastPolledShare = 0.9;
constexpr Duration kBurstLength = std::chrono::milliseconds(20);

}  // namespace

void BurstPolicy::note(const Activity& activity, bool needs_every_moment) {
  if (needs_every_moment) stop();
  sum_ = {sum_.interval + activity.interval, sum_.switches + activity.switches,
          sum_.cpu_time + activity.cpu_time, sum_.polled_time + activity.polled_time};
  if (sum_.interval >= kEnoughToJudgeSwitches) judge(std::exchange(sum_, {}), needs_every_moment);
}

void BurstPolicy::judge(const Activity& activity, bool needs_every_moment) {
  const double seconds = to_seconds(activity.interval);
  const double per_second = static_cast<double>(activity.switches) / seconds;
  const double each = to_seconds(source_.cost_per_switch());
  const double cost = each * per_second / std::max(1.0, to_seconds(activity.cpu_time) / seconds);
  // Threads that have inherited the same events hand them over at a switch, for next to nothing. Then that
  // cost can come to far more than all of their time.
  const bool has_rested = std::exchange(has_rested_, phase_ != SamplingPhase::Continuous);
  const bool is_refuted =
      !has_rested && each * static_cast<double>(activity.switches) > 2 * to_seconds(activity.cpu_time);
  const bool is_notable = !is_refuted && cost > (wants_bursts_ ? kNotableSwitchCost / 2 : kNotableSwitchCost);
  wants_bursts_ = is_notable && !needs_every_moment &&
                  activity.polled_time >= activity.cpu_time * kLeastPolledShare && source_.can_burst();

  const long thousands = std::lround(per_second / 1000);
  const std::string advice = advice_on_rights(source_.sampling().rights, ", so ");
  if (wants_bursts_) {
    if (!std::exchange(has_warned_of_bursts_, true))
      events_.add(warning("sampled_in_bursts", thousands, advice));
  } else if (is_notable && !has_rested && !std::exchange(has_warned_of_cost_, true)) {
    events_.add(warning("switches_slowed", std::max(1L, std::lround(each * 1e6)), thousands, advice));
  }
}

std::optional<SamplingPhase> BurstPolicy::due(Timestamp now) const {
  using enum SamplingPhase;
  if (phase_ == Continuous) return wants_bursts_ ? std::optional(Burst) : std::nullopt;
  // A rest always follows a burst, so that its samples are drained before the clock changes again.
  if (phase_ == Rest && !wants_bursts_) return Continuous;
  if (now < next_change_) return std::nullopt;
  return phase_ == Burst ? Rest : Burst;
}

// Opening and closing count as part of the burst, so many threads get longer rests and cost no more.
void BurstPolicy::begin(SamplingPhase phase, Timestamp since, Timestamp now) {
  phase_ = phase;
  has_rested_ = has_rested_ || phase == SamplingPhase::Rest;

  if (phase == SamplingPhase::Burst) {
    burst_since_ = since;
    next_change_ = now + kBurstLength;
  } else {
    next_change_ = phase == SamplingPhase::Rest
                       ? now + jitter_.around((now - burst_since_) * (kBurstSpeedUp - 1))
                       : Timestamp::max();
  }
}

}  // namespace rsvp
