#include "analysis/history/pause_cut.h"

#include <algorithm>
#include <utility>

namespace rsvp {
namespace {

// Events arrive only slightly late, so only the last few pauses matter.
constexpr std::size_t kRememberedPauses = 64;
// Over a shorter interval, coarse counters and the delays of stopping and resuming would show as a spike.
constexpr Duration kShortestCutInterval = std::chrono::milliseconds(90);

}  // namespace

void PauseCut::note(Timestamp time, const TargetPaused& event) {
  if (event.is_paused == is_paused()) return;
  if (!event.is_paused) {
    pauses_.back().end = std::max(time, pauses_.back().begin);
    return;
  }
  if (!pauses_.empty()) time = std::max(time, pauses_.back().end);
  pauses_.push_back({time, Timestamp::max(), time - cut(time)});
  if (pauses_.size() > kRememberedPauses) pauses_.erase(pauses_.begin());
}

const PauseCut::Pause* PauseCut::last_before(Timestamp time) const {
  const auto later = std::ranges::upper_bound(pauses_, time, {}, &Pause::begin);
  return later == pauses_.begin() ? nullptr : &*std::prev(later);
}

bool PauseCut::is_in_pause(Timestamp time) const {
  const Pause* pause = last_before(time);
  return pause != nullptr && time < pause->end;
}

Timestamp PauseCut::cut(Timestamp time) const {
  const Pause* pause = last_before(time);
  return pause == nullptr ? time : time - pause->earlier_ones - (std::min(time, pause->end) - pause->begin);
}

std::optional<Resources> PauseCut::cut(Timestamp time, Resources resources) {
  const Duration profiler_used =
      resources.profiler_cpu_time - std::exchange(profiler_time_, resources.profiler_cpu_time);
  if (is_in_pause(time)) {
    profiler_time_in_pauses_ += profiler_used;
    return std::nullopt;
  }
  if (last_reading_) {
    const Duration interval = cut(time) - cut(*last_reading_);
    if (interval < time - *last_reading_ && interval < kShortestCutInterval) return std::nullopt;
  }
  last_reading_ = time;
  resources.profiler_cpu_time -= profiler_time_in_pauses_;
  return resources;
}

}  // namespace rsvp
