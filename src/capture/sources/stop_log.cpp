#include "capture/sources/stop_log.h"

#include <algorithm>

namespace rsvp {
namespace {

// A request that is unanswered for this long never will be, as after an exec.
constexpr Duration kLongestPendingStop = std::chrono::seconds(1);

}  // namespace

void StopLog::note_request(Tid tid, Timestamp time) {
  const std::scoped_lock lock(mutex_);
  stops_[tid].push_back({time});
}

void StopLog::note_held(Tid tid, Timestamp time) {
  const std::scoped_lock lock(mutex_);
  if (const auto stops = stops_.find(tid); stops != stops_.end() && !stops->second.empty())
    stops->second.back().held_at = time;
}

void StopLog::withdraw_request(Tid tid) {
  const std::scoped_lock lock(mutex_);
  if (const auto stops = stops_.find(tid); stops != stops_.end() && !stops->second.empty())
    stops->second.pop_back();
}

std::optional<StopLog::Stop> StopLog::pending_at(Tid tid, Timestamp time) const {
  const std::scoped_lock lock(mutex_);
  const auto stops = stops_.find(tid);
  if (stops == stops_.end()) return std::nullopt;
  const auto later = std::ranges::upper_bound(stops->second, time, {}, &Stop::asked_at);
  if (later == stops->second.begin()) return std::nullopt;
  const Stop& stop = *std::prev(later);
  return time <= stop.held_at.value_or(stop.asked_at + kLongestPendingStop) ? std::optional(stop)
                                                                            : std::nullopt;
}

bool StopLog::has_asked_since(Tid tid, Timestamp time) const {
  const std::scoped_lock lock(mutex_);
  const auto stops = stops_.find(tid);
  return stops != stops_.end() && !stops->second.empty() &&
         stops->second.back().held_at.value_or(time) >= time;
}

void StopLog::forget_before(Timestamp time) {
  const std::scoped_lock lock(mutex_);
  for (auto& [tid, stops] : stops_) {
    std::erase_if(stops, [time](const Stop& stop) {
      return stop.held_at.value_or(stop.asked_at + kLongestPendingStop) < time;
    });
  }
  std::erase_if(stops_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace rsvp
