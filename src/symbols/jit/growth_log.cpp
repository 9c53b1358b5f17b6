#include "symbols/jit/growth_log.h"

#include <algorithm>

#include "platform/clock.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr Duration kCloseWatchInterval = std::chrono::milliseconds(1);
constexpr Duration kCloseWatchTime = std::chrono::seconds(2);
// Files are stamped by a clock that moves in ticks, and so lags by up to the longest tick of any kernel.
constexpr Duration kFileClockLag = std::chrono::milliseconds(10);

}  // namespace

GrowthLog::GrowthLog(RegularFile file) : file_(std::move(file)) {
  look();
}

void GrowthLog::look() {
  file_.size = note_status().size;
}

FileStatus GrowthLog::note_status() {
  const std::scoped_lock lock(mutex_);
  const Timestamp before = monotonic_now();
  const FileStatus status = file_.status();
  if (status.size > last_.size) {
    TimeBounds time{looked_at_, monotonic_now()};
    Timestamp last_write_from = looked_at_;
    // A stamp outside the bounds comes from a clock that was set, or from another machine's.
    if (const Timestamp stamp = time.latest - status.age();
        stamp <= time.latest && stamp + kFileClockLag >= time.earliest) {
      time.latest = std::clamp(stamp + kFileClockLag, last_.time.latest, time.latest);
      last_write_from = std::max(stamp, time.earliest);
    }
    growths_.push_back(last_ = {status.size, time, last_write_from});
  }
  looked_at_ = before;
  return status;
}

void GrowthLog::watch_closely() {
  watch_until_ = monotonic_now() + kCloseWatchTime;
  if (is_watching_.exchange(true)) return;
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    name_own_thread("rsvp-perf-map");
    while (!stop.stop_requested() && monotonic_now() < watch_until_.load()) {
      note_status();
      std::this_thread::sleep_for(kCloseWatchInterval);
    }
    is_watching_ = false;
  });
}

TimeBounds GrowthLog::time_of_size(std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  while (!growths_.empty() && growths_.front().size < size) growths_.pop_front();
  const Growth& growth = growths_.empty() ? last_ : growths_.front();
  return {size == growth.size ? growth.last_write_from : growth.time.earliest, growth.time.latest};
}

}  // namespace rsvp
