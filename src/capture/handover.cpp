#include "capture/handover.h"

namespace rsvp {
namespace {

// A stray short copy, as when the stack grows into a new page, does not justify stopping a thread.
constexpr double kShortCopiesToMove = 2.5;
constexpr double kForgivenPerWholeStack = 0.004;
constexpr Duration kShallowBeforeReturn = std::chrono::seconds(10);

}  // namespace

bool Handover::note_perf_stack(Tid tid, bool too_short) {
  if (too_short) return (recent_short_copies_[tid] += 1) >= kShortCopiesToMove && !moves_.contains(tid);
  const auto count = recent_short_copies_.find(tid);
  if (count == recent_short_copies_.end()) return false;
  count->second -= kForgivenPerWholeStack;
  if (count->second <= 0) recent_short_copies_.erase(count);
  return false;
}

void Handover::move(Tid tid, Timestamp now) {
  moves_.try_emplace(tid, Move{now}).first->second.needed_at = now;
}

void Handover::note_deep_stack(Tid tid, Timestamp time) {
  if (const auto move = moves_.find(tid); move != moves_.end()) move->second.needed_at = time;
}

void Handover::keep_on_perf(Tid tid) {
  moves_.erase(tid);
  kept_.insert(tid);
}

void Handover::forget(Tid tid) {
  kept_.erase(tid);
  recent_short_copies_.erase(tid);
  moves_.erase(tid);
}

void Handover::return_shallow(Timestamp now) {
  for (const Tid tid : moved()) {
    if (now - moves_[tid].needed_at > kShallowBeforeReturn) forget(tid);
  }
}

void Handover::return_all() {
  moves_.clear();
}

bool Handover::is_on_ptrace(Tid tid, Timestamp time) const {
  const auto move = moves_.find(tid);
  return move != moves_.end() && time >= move->second.since;
}

std::set<Tid> Handover::moved() const {
  std::set<Tid> tids;
  for (const auto& [tid, move] : moves_) tids.insert(tid);
  return tids;
}

}  // namespace rsvp
