#include "analysis/process/process_rows.h"
#include "analysis/summary/crash_reason.h"
#include "base/text.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

Json reason_json(FatalCall call) {
  switch (call) {
    case FatalCall::Throw:
    case FatalCall::Rethrow:
    case FatalCall::Unwind:
      return "uncaught_exception";
    case FatalCall::Terminate:
      return "terminate";
    case FatalCall::Assertion:
      return "assertion";
    case FatalCall::Panic:
      return "panic";
    case FatalCall::Abort:
    case FatalCall::None:
      break;
  }
  return nullptr;
}

bool has_failed(const Snapshot& snapshot, const ProcessRecord& process) {
  return snapshot.failure && snapshot.failed_process().id == process.id;
}

// With the failure, if that is this process's.
Json full_exit_json(const Snapshot& snapshot, const ProcessRecord& process) {
  Snapshot its_own = snapshot;
  its_own.exit = process.exit;
  if (!has_failed(snapshot, process)) its_own.failure.reset();
  Json exit = exit_json(its_own);
  if (its_own.failure) exit["reason"] = reason_json(crash_reason(snapshot, *snapshot.failure).call);
  return exit;
}

Json process_exit_json(const Snapshot& snapshot, const ProcessRecord& process) {
  if (!process.exit) return {};
  // The root's failure is in the report's own `exit`, unless other processes are still running.
  const bool is_shown_elsewhere = process.id == kRootProcess && snapshot.exit;
  if (has_failed(snapshot, process) && !is_shown_elsewhere) return full_exit_json(snapshot, process);
  return {{"code", or_null(process.exit->code)}, {"signal", or_null(process.exit->signal)}};
}

Json usage_json(const ProcessUsage& usage) {
  const auto size = [](std::uint64_t bytes) { return bytes > 0 ? Json(bytes) : Json(); };
  const auto io = [&](std::uint64_t IoCounters::* counter, bool is_of_disk) {
    return usage.io && (is_of_disk || !usage.io->is_disk_only) ? Json(*usage.io.*counter) : Json();
  };
  return {{"cpu_ms", usage.cpu_time ? Json(milliseconds_of(*usage.cpu_time)) : Json()},
          {"resident_bytes", size(usage.resident_bytes)},
          {"peak_resident_bytes", size(usage.peak_resident_bytes)},
          {"disk_read_bytes", io(&IoCounters::disk_read_bytes, true)},
          {"disk_written_bytes", io(&IoCounters::disk_written_bytes, true)},
          {"read_bytes", io(&IoCounters::read_bytes, false)},
          {"written_bytes", io(&IoCounters::written_bytes, false)},
          {"counters_estimated", usage.is_estimated || usage.lacks_some_io}};
}

}  // namespace

Json run_exit_json(const Snapshot& snapshot) {
  return snapshot.exit ? full_exit_json(snapshot, snapshot.root()) : Json();
}

Json processes_json(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const auto into_run = [&](Timestamp time) {
    return milliseconds_of(std::max(Duration{}, time - snapshot.start));
  };
  const auto pid = [](Pid id) { return id ? Json(id.value) : Json(); };
  Json processes = Json::array();
  for (const auto& [process, figures] : process_rows(snapshot, report.query, report.profile)) {
    Json entry{{"pid", pid(process->target.pid)},
               {"parent", pid(process->parent)},
               {"name", process->name},
               {"path", text_or_null(printable(process->target.path))},
               {"command_line", text_or_null(process->command_line)},
               {"count", process->pooled},
               {"samples", figures.tally.samples},
               {"start_ms", into_run(process->start)},
               {"end_ms", process->end ? Json(into_run(*process->end)) : Json()},
               {"exit", process_exit_json(snapshot, *process)}};
    entry.update(usage_json(process->usage));
    processes.push_back(std::move(entry));
  }
  return processes;
}

}  // namespace rsvp
