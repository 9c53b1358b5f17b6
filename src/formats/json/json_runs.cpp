#include "formats/json/json_parts.h"
#include "formats/runs_report.h"

namespace rsvp {
namespace {

// Scripts depend on these. They are in the order of the enumerations.
constexpr auto kTraitKeys =
    std::to_array<std::string_view>({"program", "build_id", "host", "cpu_count", "kernel", "cpu"});
constexpr auto kRunMeasureKeys = std::to_array<std::string_view>(
    {"frame_p99_ms", "transaction_p99_ms", "duration_ms", "cpu_ms_per_second"});

Json percentiles_json(const Percentiles& lengths, Json json = Json::object()) {
  if (lengths.count == 0) return {};
  json.update({{"count", lengths.count},
               {"median_ms", milliseconds_of(lengths.median)},
               {"p95_ms", milliseconds_of(lengths.p95)},
               {"p99_ms", milliseconds_of(lengths.p99)},
               {"longest_ms", milliseconds_of(lengths.longest)}});
  return json;
}

Json named_percentiles_json(const std::map<std::string, LengthHistogram>& calls) {
  Json list = Json::array();
  for (const auto& [name, lengths] : calls)
    list.push_back(percentiles_json(Percentiles::of(lengths), {{"name", name}}));
  return list;
}

Json run_rows_json(const RunsReport& report) {
  Json list = Json::array();
  for (const RunRow& row : report.runs.rows()) {
    list.push_back(
        {{"name", row.file},
         {"program", row.program},
         {"build_id", text_or_null(row.build_id)},
         {"origin", origin_json(row.origin, row.target)},
         {"duration_ms", milliseconds_of(row.length)},
         {"files", row.files},
         {"only_incidents", row.is_of_incidents},
         {"frames", percentiles_json(Percentiles::of(row.frames))},
         {"transactions", named_percentiles_json(row.calls)},
         {"cpu_ms", row.cpu_time ? Json(milliseconds_of(*row.cpu_time)) : Json()},
         {"peak_resident_bytes", row.peak_resident_bytes > 0 ? Json(row.peak_resident_bytes) : Json()},
         {"exit",
          row.exit ? Json{{"code", or_null(row.exit->code)}, {"signal", or_null(row.exit->signal)}} : Json()},
         {"warning_codes", row.warning_codes}});
  }
  return list;
}

Json slow_runs_json(const SlowRuns& slow) {
  Json traits = Json::array();
  for (const TraitSplit& split : slow.splits) {
    Json values = Json::array();
    for (const RunGroup& group : split.groups)
      values.push_back({{"name", group.value},
                        {"runs", group.runs},
                        {"median_ms", milliseconds_of(group.median)},
                        {"slow", group.is_slow}});
    traits.push_back({{"name", kTraitKeys.at(static_cast<std::size_t>(split.trait))},
                      {"sets_apart", split.sets_apart},
                      {"may_be_chance", split.may_be_chance},
                      {"values", std::move(values)}});
  }
  return {{"by", kRunMeasureKeys.at(static_cast<std::size_t>(slow.measure.kind))},
          {"transaction", text_or_null(slow.measure.calls)},
          {"traits", std::move(traits)}};
}

Json whole_runs_json(const RunsReport& report) {
  const RunSet& runs = report.runs;
  Json causes = Json::array();
  for (const auto& [sum, its_runs, worst_file] : runs.causes()) {
    causes.push_back(
        {{"name", sum.cause},
         {"delayed", sum.delayed},
         {"lost_ms", milliseconds_of(sum.lost)},
         {"count", sum.count},
         {"runs", its_runs.size()},
         {"worst",
          {{"lost_ms", milliseconds_of(sum.worst)}, {"cause", sum.sentence}, {"file", worst_file}}}});
  }
  Json failures = Json::array();
  for (const auto& [example, its_runs, file] : runs.failures()) {
    failures.push_back({{"name", example.cause},
                        {"kind", key_of(example.kind)},
                        {"runs", its_runs.size()},
                        {"sentence", example.sentence},
                        {"file", file}});
  }
  Json functions = Json::array();
  for (const SummedFunction& function : runs.functions()) {
    functions.push_back({{"name", function.name},
                         {"full_name", function.full_name},
                         {"module", function.module},
                         {"self_ms", milliseconds_of(function.own_time)},
                         {"total_ms", milliseconds_of(function.total_time)}});
  }
  std::uint64_t peak = 0;
  std::optional<int> code = 0;
  for (const RunRow& row : runs.rows()) {
    peak = std::max(peak, row.peak_resident_bytes);
    code = code && row.exit && row.exit->code ? std::max(code, row.exit->code) : std::nullopt;
  }
  return {{"format", 1},
          {"checks", checks_json(report.checks)},
          {"warnings", report.unread},
          {"duplicates", report.duplicates},
          {"failures", std::move(failures)},
          {"causes", std::move(causes)},
          {"causes_complete", runs.are_all_explained()},
          {"frames", percentiles_json(runs.frames())},
          {"transactions", named_percentiles_json(runs.calls())},
          {"resources", {{"peak_resident_bytes", peak > 0 ? Json(peak) : Json()}}},
          {"exit", {{"code", or_null(code)}}},
          {"slow_runs", slow_runs_json(report.slow)},
          {"functions", std::move(functions)},
          {"runs", run_rows_json(report)}};
}

}  // namespace

std::string json_runs_report(const RunsReport& report) {
  return whole_runs_json(report).dump(1) + '\n';
}

void RunsReport::check(const std::vector<Check>& conditions) {
  if (!conditions.empty()) checks = evaluate(conditions, whole_runs_json(*this));
}

}  // namespace rsvp
