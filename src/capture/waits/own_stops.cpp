#include "capture/waits/own_stops.h"

#include <algorithm>

namespace rsvp {
namespace {

// A thread that is kept off its CPU for longer than this is shown as ready to run.
constexpr Duration kUnnoticedStop = std::chrono::microseconds(200);
constexpr Duration kLongestAmbiguity = std::chrono::milliseconds(100);

}  // namespace

void OwnStopFilter::add(const SwitchRecord& record) {
  if (const auto block = ambiguous_blocks_.find(record.tid); block != ambiguous_blocks_.end()) {
    if (record.kind == SwitchRecord::Kind::Blocked) return;  // reported twice
    if (record.kind == SwitchRecord::Kind::Woken) {
      block->second.woken = record;
      return;
    }
    resolve(block->second, record.time);
    ambiguous_blocks_.erase(block);
  } else if (record.kind == SwitchRecord::Kind::Blocked && log_.pending_at(record.tid, record.time)) {
    ambiguous_blocks_[record.tid] = {record};
    return;
  }
  // The request to stop wakes a thread that has just gone to sleep.
  const bool is_own_doing = record.by_process == own_pid_ && log_.pending_at(record.tid, record.time);
  if (!is_own_doing) pass_(record);
}

void OwnStopFilter::resolve(const AmbiguousBlock& block, Timestamp until) {
  const SwitchRecord& blocked = block.blocked;
  const auto stop = log_.pending_at(blocked.tid, blocked.time);
  if (stop && stop->held_at && *stop->held_at <= until) {
    if (until - blocked.time > kUnnoticedStop)
      pass_({.time = blocked.time,
             .tid = blocked.tid,
             .kind = SwitchRecord::Kind::Preempted,
             .pid = blocked.pid});
    return;
  }
  pass_(blocked);
  if (block.woken && block.woken->by_process != own_pid_) pass_(*block.woken);
}

void OwnStopFilter::settle(Timestamp now) {
  std::erase_if(ambiguous_blocks_, [&](const auto& entry) {
    const bool is_old = now - entry.second.blocked.time > kLongestAmbiguity;
    if (is_old) resolve(entry.second, now);
    return is_old;
  });
}

Timestamp OwnStopFilter::oldest_or(Timestamp time) const {
  for (const auto& [tid, block] : ambiguous_blocks_) time = std::min(time, block.blocked.time);
  return time;
}

}  // namespace rsvp
