#include "analysis/process/rates.h"
#include "analysis/process/threads.h"
#include "analysis/profile/hot_lines.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

Json sampling_json(const Report& report) {
  const Sampling& sampling = report.snapshot.sampling;
  return {{"sampler", name_of(sampling.sampler, sampling.system)},
          {"rate_hz", sampling.rate_hz},
          {"mode", report.query.measure().name},
          {"unit", unit_text(report)},
          {"kernel_frames", report.query.with_kernel_frames},
          {"interpreter_frames", report.query.with_interpreter_frames},
          {"samples", report.profile.total.samples},
          {"lost", report.snapshot.cpu.lost()},
          {"incomplete", report.profile.incomplete.samples},
          {"unresolved", report.profile.unresolved.samples},
          {"period_ms", to_milliseconds(sampling.period)},
          {"duration_ms", milliseconds_of(report.snapshot.now - report.snapshot.start)},
          {"includes_kernel_time", sampling.includes_kernel_time},
          {"threads_on_ptrace", sampling.threads_on_ptrace}};
}

Json functions_json(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  auto lines_by_function = own_lines(snapshot, report.profile);
  const auto time_of = [&](const Tally& tally) {
    return report.query.measure().is_time() ? Json(milliseconds_of(tally.time())) : Json();
  };
  Json functions = Json::array();
  for (const FunctionTally& row : report.profile.functions) {
    Json lines = Json::array();
    for (const HotLine& line : lines_by_function[row.function]) {
      if (line.file)
        lines.push_back(
            {{"file", printable(snapshot[line.file])}, {"line", line.line}, {"self", line.tally.samples}});
    }
    functions.push_back({{"name", snapshot[row.function].name},
                         {"full_name", snapshot[row.function].full_name},
                         {"module", snapshot.module_name_of(row.function)},
                         {"language", snapshot.class_of(row.function).is_script ? "python" : "native"},
                         {"self", row.self.samples},
                         {"total", row.total.samples},
                         {"self_ms", time_of(row.self)},
                         {"total_ms", time_of(row.total)},
                         {"lines", std::move(lines)}});
    if (!report.query.measure().is_of_blocks) continue;
    functions.back()["self_blocks"] = std::llround(row.blocks.blocks);
    functions.back()["self_margin"] =
        snapshot.heap.watch.is_in_bursts ? Json() : Json(std::llround(row.blocks.margin()));
  }
  return functions;
}

Json threads_json(const Report& report) {
  Json threads = Json::array();
  for (const ThreadRow& row : thread_rows(report.snapshot, report.query, report.profile)) {
    const ProcessRecord& process = report.snapshot.process_of(row.thread);
    threads.push_back({{"tid", row.thread.tid ? Json(row.thread.tid.value) : Json()},
                       {"name", row.thread.name},
                       {"samples", row.tally.samples},
                       {"count", row.thread.pooled},
                       {"pid", process.target.pid ? Json(process.target.pid.value) : Json()},
                       {"process", process.name}});
  }
  return threads;
}

Json modules_json(const Snapshot& snapshot) {
  Json modules = Json::array();
  for (const Module& module : snapshot.modules) {
    modules.push_back({{"name", module.name},
                       {"path", printable(module.path)},
                       {"build_id", text_or_null(module.build_id)}});
  }
  return modules;
}

Json resources_json(const Snapshot& snapshot) {
  if (snapshot.totals.readings.size() < 2) return {};
  const Resources& first = snapshot.totals.first_reading->resources;
  const Resources& last = snapshot.totals.readings.back().resources;
  const auto io = [&](std::uint64_t IoCounters::* counter) {
    return first.io && last.io ? Json(*last.io.*counter - *first.io.*counter) : Json();
  };
  const auto beyond_disk = [&](std::uint64_t IoCounters::* counter) {
    return last.io && last.io->is_disk_only ? Json() : io(counter);
  };
  const auto growth = [](std::optional<std::uint64_t> from, std::optional<std::uint64_t> to) {
    return from && to ? Json(*to - *from) : Json();
  };
  const auto network = [&](std::uint64_t NetworkCounters::* counter) {
    return first.network && last.network ? Json(*last.network.*counter - *first.network.*counter) : Json();
  };
  const std::optional<Traffic> traffic = whole_run_rates(snapshot)->network;
  const std::optional<SystemCalls> calls = system_calls_between(first, last);
  return {
      {"cpu_ms", milliseconds_of(last.cpu_time - first.cpu_time)},
      {"user_ms", milliseconds_of(last.user_time - first.user_time)},
      {"system_ms", milliseconds_of(last.system_time - first.system_time)},
      {"resident_bytes", last.resident_bytes},
      {"peak_resident_bytes", snapshot.totals.peak_resident_bytes},
      {"minor_faults", last.minor_faults - first.minor_faults},
      {"page_ins", last.page_ins - first.page_ins},
      {"copy_on_write_faults", growth(first.copy_on_write_faults, last.copy_on_write_faults)},
      {"disk_read_bytes", io(&IoCounters::disk_read_bytes)},
      {"disk_written_bytes", io(&IoCounters::disk_written_bytes)},
      {"read_bytes", beyond_disk(&IoCounters::read_bytes)},
      {"written_bytes", beyond_disk(&IoCounters::written_bytes)},
      {"read_calls", beyond_disk(&IoCounters::read_calls)},
      {"write_calls", beyond_disk(&IoCounters::write_calls)},
      {"network_received_bytes", network(&NetworkCounters::received_bytes)},
      {"network_sent_bytes", network(&NetworkCounters::sent_bytes)},
      {"network_estimated", traffic && traffic->is_estimated},
      {"system_calls", calls ? Json(calls->count) : Json()},
      {"mach_calls", calls ? growth(first.system_calls->mach_calls, last.system_calls->mach_calls) : Json()},
      {"system_calls_estimated", calls && calls->is_estimated},
      {"profiler_cpu_ms", milliseconds_of(last.profiler_cpu_time - first.profiler_cpu_time)}};
}

Json incident_json(const Snapshot& snapshot) {
  if (!snapshot.incident) return {};
  const Incident& incident = *snapshot.incident;
  return {{"kind", key_of(incident.kind)},
          {"cause", incident.cause},
          {"sentence", incident.sentence},
          {"start_ms", milliseconds_of(incident.begin - snapshot.start)},
          {"ms", milliseconds_of(incident.length)}};
}

Json whole_json(const Report& report) {
  const Target& target = report.snapshot.root().target;
  Json warnings = Json::array();
  Json codes = Json::array();
  for (const Warning& warning : report.warnings) {
    warnings.push_back(text_of(warning));
    codes.push_back(warning.code);
  }
  return {{"format", 1},
          {"target", {{"pid", target.pid.value}, {"path", printable(target.path)}, {"arch", target.arch}}},
          {"origin", origin_json(report.snapshot.origin, target)},
          {"incident", incident_json(report.snapshot)},
          {"checks", checks_json(report.checks)},
          {"sampling", sampling_json(report)},
          {"warnings", std::move(warnings)},
          {"warning_codes", std::move(codes)},
          {"resources", resources_json(report.snapshot)},
          {"functions", functions_json(report)},
          {"baseline", baseline_json(report)},
          {"processes", processes_json(report)},
          {"threads", threads_json(report)},
          {"modules", modules_json(report.snapshot)},
          {"heap", heap_json(report)},
          {"waits", waits_json(report)},
          {"frames", frames_json(report)},
          {"transactions", transactions_json(report.snapshot)},
          {"deadlocks", deadlocks_json(report.snapshot)},
          {"locks", locks_json(report.snapshot)},
          {"critical_path", run_path_json(report.snapshot)},
          {"exit", run_exit_json(report.snapshot)}};
}

}  // namespace

Json origin_json(const std::optional<Origin>& origin, const Target& target) {
  const Origin known = origin.value_or(Origin{});
  return {{"date", origin ? Json(iso_date_text(origin->date())) : Json()},
          {"host", text_or_null(known.host)},
          {"kernel", text_or_null(known.kernel)},
          {"cpu", text_or_null(known.cpu)},
          {"cpu_count", target.cores},
          {"ram_bytes", target.ram_bytes}};
}

std::string json_report(const Report& report) {
  return whole_json(report).dump(1) + '\n';
}

void Report::check(const std::vector<Check>& conditions) {
  if (conditions.empty()) return;
  const std::optional<Report> shorter = with_shorter_episode_stacks(*this);
  checks = evaluate(conditions, whole_json(shorter ? *shorter : *this));
}

}  // namespace rsvp
