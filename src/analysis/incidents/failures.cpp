#include "analysis/incidents/failures.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/causes/cause.h"
#include "analysis/paths/thread_process.h"
#include "analysis/wording/crash_wording.h"
#include "analysis/wording/lock_wording.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"

namespace rsvp {
namespace {

constexpr std::size_t kWaitersInIncident = 4;

// A place names the cause by its function alone, so that the cause outlasts an edit of the file.
std::string function_at(const Snapshot& snapshot, const CallPlace& place) {
  const FunctionId function = place.caller.function ? place.caller.function : place.called;
  return function ? group_name(snapshot, function) : "an unknown place";
}

const Failure* failure_of(const Snapshot& snapshot, const ProcessRecord& process) {
  const auto is_its = [&](const Failure& failure) {
    return process_id_of(snapshot, failure.thread) == process.id;
  };
  if (snapshot.failure && is_its(*snapshot.failure)) return &*snapshot.failure;
  const auto other = std::ranges::find_if(snapshot.other_failures, is_its);
  return other != snapshot.other_failures.end() ? &*other : nullptr;
}

}  // namespace

Incident deadlock_incident(const Snapshot& snapshot, const Deadlock& deadlock) {
  Incident incident{
      .kind = Incident::Kind::Deadlock, .begin = snapshot.now, .sentence = deadlock_text(deadlock)};
  std::set<std::string> places;
  for (std::size_t i = 0; i < std::min(deadlock.cycle.size(), kWaitersInIncident); ++i) {
    const LockWaiter& waiter = deadlock.cycle[i];
    incident.sentence += (i == 0 ? ": " : "; ") + waiter_text(snapshot, waiter);
    places.insert(function_at(snapshot, call_place_of(snapshot, source_frames_of(snapshot, waiter.stack))));
  }
  for (const std::string& place : places) incident.cause += (incident.cause.empty() ? "" : " and ") + place;
  return incident;
}

// SIGTERM and its like are how programs are asked to end. Parents often end their children with SIGKILL, but
// a program that was named gets it from the out-of-memory killer, or from a watchdog.
bool has_crashed(const Snapshot& snapshot, const ProcessRecord& process) {
  if (!process.exit || !process.target.pid) return false;
  // Not every user is told how another's child has ended.
  if (!process.exit->signal) return failure_of(snapshot, process) != nullptr;
  constexpr auto kFaults = std::to_array<std::string_view>(
      {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP", "SIGSYS", "SIGXCPU", "SIGXFSZ"});
  const std::string& signal = process.exit->signal_name;
  return std::ranges::count(kFaults, signal) > 0 || (signal == "SIGKILL" && !process.parent);
}

Incident crash_incident(const Snapshot& snapshot, const ProcessRecord& process) {
  Incident incident{.kind = Incident::Kind::Crash,
                    .begin = process.end.value_or(snapshot.now),
                    .cause = process.exit->signal_name,
                    .sentence = fmt::format("{} {}", process_title(process), exit_text(*process.exit))};
  if (const Failure* its = failure_of(snapshot, process)) {
    const Failure& failure = *its;
    incident.cause = function_at(snapshot, crash_reason(snapshot, failure).place);
    incident.sentence = fmt::format("{}, on thread {}", crash_text(snapshot, failure),
                                    thread_and_process_name(snapshot, failure.thread));
  }
  return incident;
}

}  // namespace rsvp
