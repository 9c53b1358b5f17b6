#include "analysis/incidents/incident_finder.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/incidents/failures.h"
#include "analysis/incidents/main_code.h"
#include "analysis/paths/thread_process.h"
#include "analysis/wording/wording.h"

namespace rsvp {
namespace {

constexpr Duration kTimeToFindDeadlock = std::chrono::seconds(10);
constexpr Duration kRequestedSpan = std::chrono::seconds(10);

Incident requested_incident(const Snapshot& snapshot, Timestamp time) {
  const Timestamp begin = std::max(snapshot.start, std::min(time, snapshot.now) - kRequestedSpan);
  Incident incident{Incident::Kind::Requested, time, {}, 0, "SIGUSR1", "Asked for with SIGUSR1"};
  if (const auto code = main_code(snapshot, {.after = begin})) {
    incident.sentence +=
        fmt::format("; {} of the CPU time of the last {} went to {}", percent_text(code->share),
                    duration_text(snapshot.now - begin), code->place);
  }
  return incident;
}

}  // namespace

std::vector<Incident> IncidentFinder::find(const Snapshot& snapshot, bool is_last) {
  std::vector<Incident> found = late_.find(snapshot, is_last);
  std::ranges::move(jumps_.find(snapshot, is_last), std::back_inserter(found));

  deadlocks_.begin_look(is_last);
  std::set<Tid> still_deadlocked;
  for (const Deadlock& deadlock : snapshot.locks.deadlocks) {
    Tid first;
    for (const LockWaiter& waiter : deadlock.cycle) {
      if (const Thread* thread = find_thread(snapshot, waiter.thread);
          thread != nullptr && (!first || thread->tid < first))
        first = thread->tid;
    }
    if (deadlock.is_certain && deadlocks_.is_due(first) && deadlocked_.insert(first).second)
      found.push_back(deadlock_incident(snapshot, deadlock));
    if (deadlocked_.contains(first)) still_deadlocked.insert(first);
  }
  if (snapshot.now - snapshot.start > kTimeToFindDeadlock) deadlocked_ = std::move(still_deadlocked);

  crashes_.begin_look(is_last);
  for (const ProcessRecord& process : snapshot.processes) {
    if (has_crashed(snapshot, process) && crashes_.is_due(process.id))
      found.push_back(crash_incident(snapshot, process));
  }

  if (requested_at_ && (is_last || snapshot.caught_up_at > *requested_at_))
    found.push_back(requested_incident(snapshot, *std::exchange(requested_at_, {})));
  std::ranges::stable_sort(found, {}, &Incident::begin);
  return found;
}

}  // namespace rsvp
