#pragma once

#include <map>
#include <random>
#include <set>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

// Keeps a thread's own clock from staying in step with one of its loops. That clock stands still while the
// thread does, so only a thread that hardly leaves its CPU can stay in step. Only those clocks are changed,
// since the kernel restarts a clock whose period is set, and a light thread would never reach its tick.
class ClockDetuning {
 public:
  struct Change {
    Tid tid;
    int cpu = 0;  // -1 for a clock that follows its thread
    Duration period;
  };

  ClockDetuning(Duration period, Timestamp now)
      : period_(period), since_(now), random_(static_cast<std::uint32_t>(now.time_since_epoch().count())) {}

  void note_sample(Tid tid, int cpu) { ++ticks_[{tid, cpu}]; }

  // Empty until a stretch is over. Stretches are too fast and too slow in turn, so counts stay right.
  std::vector<Change> changes(Timestamp now) {
    if (now - since_ < kStretchTicks * period_) return {};
    const auto possible = static_cast<double>((now - since_) / period_);
    since_ = now;
    // A detuning of 1% moves the ticks through two periods in a stretch.
    detuning_ = detuning_ > 0 ? -detuning_ : std::uniform_real_distribution(0.005, 0.015)(random_);
    std::vector<Change> changes;
    std::set<Clock> no_longer_busy = std::exchange(detuned_, {});
    for (const auto& [clock, ticks] : std::exchange(ticks_, {})) {
      if (2 * ticks < possible) continue;
      // The restart drops half a tick on average.
      const double speed = 1 + detuning_ + 0.5 / ticks;
      changes.push_back({clock.first, clock.second, std::chrono::round<Duration>(period_ / speed)});
      detuned_.insert(clock);
      no_longer_busy.erase(clock);
    }
    for (const auto& [tid, cpu] : no_longer_busy) changes.push_back({tid, cpu, period_});
    return changes;
  }

 private:
  using Clock = std::pair<Tid, int>;
  static constexpr int kStretchTicks = 200;

  Duration period_;
  Timestamp since_;
  std::minstd_rand random_;
  double detuning_ = 0;
  std::map<Clock, int> ticks_;
  std::set<Clock> detuned_;
};

}  // namespace rsvp
