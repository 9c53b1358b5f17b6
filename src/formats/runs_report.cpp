#include "formats/runs_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/report_wording.h"

namespace rsvp {
namespace {

using ColumnKind = ReportTable::Column::Kind;

constexpr std::size_t kRowsInFinding = 3;
constexpr std::size_t kRowsInTable = 25;
constexpr std::size_t kListedValues = 8;
constexpr std::size_t kListedRuns = 50;
constexpr std::size_t kRunsNameLength = 70;
constexpr std::size_t kShownBuildDigits = 12;

std::string length_cell(Duration length) {
  return quantity_text(to_milliseconds(length), Quantity::Milliseconds);
}

std::string_view trait_name(Trait trait) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"program", "build", "host", "CPU count", "kernel", "processor"});
  return kNames.at(static_cast<std::size_t>(trait));
}

std::string shown_value(Trait trait, const std::string& value) {
  return trait == Trait::Build ? value.substr(0, kShownBuildDigits) : keep_start(value, kRunsNameLength);
}

std::string measure_name(const RunMeasure& measure) {
  if (measure.kind == RunMeasure::Kind::CallP99) return "p99 of " + keep_end(measure.calls, kRunsNameLength);
  if (measure.kind == RunMeasure::Kind::FrameP99) return "p99 frame";
  return measure.kind == RunMeasure::Kind::Length ? "length" : "CPU time per second";
}

// "host a or b".
std::string slow_values_text(const TraitSplit& split) {
  std::vector<std::string> values;
  std::size_t count = 0;
  for (const RunGroup& group : split.groups) {
    if (group.is_slow && count++ < kRowsInFinding) values.push_back(shown_value(split.trait, group.value));
  }
  if (count > values.size()) values.push_back(fmt::format("{} others", count - values.size()));
  return fmt::format("{} {}", trait_name(split.trait), fmt::join(values, " or "));
}

ReportFinding slow_runs_finding(const SlowRuns& slow) {
  const std::string measure = measure_name(slow.measure);
  ReportFinding finding{"Slow runs", "runs"};
  if (slow.splits.empty() || !slow.splits.front().sets_apart) {
    finding.text = fmt::format("In {}, the {} goes from {} to {}. {}", counted(slow.figures.size(), "run"),
                               measure, length_cell(slow.figures.front()), length_cell(slow.figures.back()),
                               slow.splits.empty()
                                   ? "They do not differ in build, host, CPU count or kernel."
                                   : "No build, host, CPU count or kernel is known to set slow runs apart.");
    return finding;
  }
  const TraitSplit& best = slow.splits.front();
  finding.section = "traits";
  finding.text =
      fmt::format("The {} with {} {} slower: a median {} of {}, against {} in the other {}.{}",
                  counted(best.slow_runs.size(), "run"), slow_values_text(best),
                  best.slow_runs.size() == 1 ? "is" : "are", measure, length_cell(best.slow_median),
                  length_cell(best.other_median), count_text(best.other_runs),
                  best.may_be_chance ? " With so few runs, that may be chance." : "");
  for (const TraitSplit& other : std::span(slow.splits).subspan(1)) {
    if (!other.sets_apart) continue;
    if (other.slow_runs == best.slow_runs) {
      finding.rows.push_back({"or", slow_values_text(other) + ", which the very same runs have"});
    } else if (!other.may_be_chance) {
      finding.rows.push_back(
          {"also", fmt::format("{}: {} against {}", slow_values_text(other), length_cell(other.slow_median),
                               length_cell(other.other_median))});
    }
  }
  return finding;
}

std::string percentiles_text(const Percentiles& lengths, std::string_view noun) {
  return fmt::format("Over all {}, the median is {}, p99 is {} and the longest is {}.",
                     counted(lengths.count, noun), length_cell(lengths.median), length_cell(lengths.p99),
                     length_cell(lengths.longest));
}

void note_rest(ReportTable& table, std::size_t all, std::string_view noun) {
  if (all > table.rows.size())
    table.notes.push_back(fmt::format("The JSON report has {}.",
                                      counted(all - table.rows.size(), "more " + std::string(noun))));
}

ReportTable causes_table(const RunSet& runs) {
  ReportTable table{"causes",
                    "Causes",
                    "by the time that they cost in all runs",
                    {{"lost"},
                     {"delays"},
                     {"runs"},
                     {"worst"},
                     {"cause", ColumnKind::Name},
                     {"of", ColumnKind::Word},
                     {"worst in", ColumnKind::Word}}};
  const std::vector<SummedCause> causes = runs.causes();
  for (const auto& [sum, its_runs, worst_file] : at_most(kRowsInTable, causes)) {
    table.rows.push_back({{length_cell(sum.lost)},
                          {count_text(sum.count)},
                          {count_text(its_runs.size())},
                          {length_cell(sum.worst)},
                          {keep_end(sum.cause, kRunsNameLength)},
                          {keep_end(sum.delayed, kRunsNameLength)},
                          {worst_file}});
  }
  note_rest(table, causes.size(), "cause");
  if (!causes.empty() && !runs.are_all_explained())
    table.notes.emplace_back("These are lower bounds, since rsvp keeps only some of the delays of a run.");
  return table;
}

ReportTable percentiles_table(const RunsReport& report) {
  ReportTable table{"percentiles",
                    "Percentiles",
                    "over all runs",
                    {{"count"}, {"median"}, {"p95"}, {"p99"}, {"longest"}, {"of", ColumnKind::Name}}};
  std::vector<std::pair<std::string, Percentiles>> all;
  if (report.runs.frames().count > 0) all.emplace_back("frames", report.runs.frames());
  for (const auto& [name, lengths] : report.runs.calls()) all.emplace_back(name, Percentiles::of(lengths));
  std::ranges::stable_sort(all, std::greater{}, [](const auto& each) { return each.second.count; });
  LengthHistogram by_run;
  for (const Duration figure : report.slow.figures) by_run.add(figure);
  if (by_run.count() > 0)
    all.emplace(all.begin(), "each run's " + measure_name(report.slow.measure), Percentiles::of(by_run));
  for (const auto& [name, lengths] : at_most(kRowsInTable, all)) {
    table.rows.push_back({{count_text(lengths.count)},
                          {length_cell(lengths.median)},
                          {length_cell(lengths.p95)},
                          {length_cell(lengths.p99)},
                          {length_cell(lengths.longest)},
                          {keep_end(name, kRunsNameLength)}});
  }
  note_rest(table, all.size(), "name");
  return table;
}

ReportTable traits_table(const SlowRuns& slow) {
  ReportTable table{
      "traits",
      "Differences",
      "between the runs, with the median of their " + measure_name(slow.measure),
      {{"median"}, {"runs"}, {"", ColumnKind::Word}, {"by", ColumnKind::Word}, {"value", ColumnKind::Name}}};
  std::size_t all = 0;
  for (const TraitSplit& split : slow.splits) {
    all += split.groups.size();
    for (const RunGroup& group : at_most(kListedValues, split.groups)) {
      table.rows.push_back({{length_cell(group.median)},
                            {count_text(group.runs)},
                            {group.is_slow && !split.may_be_chance ? "slow" : ""},
                            {std::string(trait_name(split.trait))},
                            {shown_value(split.trait, group.value)}});
    }
  }
  note_rest(table, all, "value");
  return table;
}

ReportTable summed_functions_table(const RunSet& runs) {
  ReportTable table{"own-time",
                    "Functions",
                    "by their own CPU time in all runs",
                    {{"share"}, {"time"}, {"function", ColumnKind::Name}, {"module", ColumnKind::Module}}};
  const std::vector<SummedFunction> functions = runs.functions();
  for (const SummedFunction& function : at_most(kRowsInTable, functions)) {
    table.rows.push_back({{percent_text(Tally(0, function.own_time).share_of({0, runs.sampled_time()}))},
                          {length_cell(function.own_time)},
                          {keep_end(function.name, kRunsNameLength)},
                          {function.module}});
  }
  note_rest(table, functions.size(), "function");
  return table;
}

ReportTable runs_table(const RunsReport& report) {
  ReportTable table{"runs",
                    "Runs",
                    "by their " + measure_name(report.slow.measure) + ", the slowest first",
                    {{"figure"},
                     {"length"},
                     {"memory"},
                     {"date", ColumnKind::Word},
                     {"host", ColumnKind::Word},
                     {"CPUs"},
                     {"build", ColumnKind::Word},
                     {"file", ColumnKind::Name}}};
  std::vector<const RunRow*> rows;
  for (const RunRow& row : report.runs.rows()) rows.push_back(&row);
  std::ranges::stable_sort(rows, std::greater{},
                           [&](const RunRow* row) { return report.slow.measure.of(*row); });
  const auto known = [](std::string text) { return ReportTable::Cell{text.empty() ? "?" : std::move(text)}; };
  for (const RunRow* row : at_most(kListedRuns, rows)) {
    const std::optional<Duration> figure = report.slow.measure.of(*row);
    table.rows.push_back(
        {known(figure ? length_cell(*figure) : ""),
         {duration_text(row->length)},
         known(row->peak_resident_bytes > 0 ? bytes_text(static_cast<double>(row->peak_resident_bytes)) : ""),
         known(row->origin ? date_text(row->origin->date()) : ""),
         known(shown_value(Trait::Host, value_of(Trait::Host, *row))),
         {count_text(row->target.cores)},
         known(shown_value(Trait::Build, row->build_id)),
         {row->file + (row->files > 1 ? fmt::format(" and {} more", count_text(row->files - 1)) : "")}});
  }
  note_rest(table, rows.size(), "run");
  return table;
}

}  // namespace

std::string title_of(const RunsReport& report) {
  const std::vector<RunRow>& rows = report.runs.rows();
  std::set<std::string> programs;
  std::size_t files = 0;
  for (const RunRow& row : rows) {
    programs.insert(row.program);
    files += row.files;
  }
  return fmt::format("{} of {}{}", counted(rows.size(), "run"),
                     programs.size() == 1 ? *programs.begin() : counted(programs.size(), "program"),
                     files > rows.size() ? ", in " + counted(files, "recording") : "");
}

std::vector<ReportFinding> findings_of(const RunsReport& report) {
  std::vector<ReportFinding> findings;
  if (auto checks = checks_finding(report.checks)) findings.push_back(std::move(*checks));
  const RunSet& runs = report.runs;
  if (const std::vector<SummedFailure> failures = runs.failures(); !failures.empty()) {
    ReportFinding& finding = findings.emplace_back(
        ReportFinding{"Failures", "runs", "The commonest first, each with one example:"});
    for (const auto& [example, its_runs, file] : at_most(kListedValues, failures))
      finding.rows.push_back({counted(its_runs.size(), "run"),
                              fmt::format("{}: {} ({})", key_of(example.kind), example.sentence, file)});
  }
  if (const std::vector<SummedCause> causes = runs.causes(); !causes.empty()) {
    ReportFinding& finding = findings.emplace_back(
        ReportFinding{"Causes", "causes",
                      fmt::format("The most time was lost to {}.{}", causes.front().sum.cause,
                                  runs.are_all_explained() ? "" : " These sums are lower bounds.")});
    for (const auto& [sum, its_runs, worst_file] : at_most(kRowsInFinding, causes)) {
      finding.rows.push_back(
          {length_cell(sum.lost),
           fmt::format("{}: {} of {}{}", sum.cause, counted(sum.count, "delay"), sum.delayed,
                       its_runs.empty() ? ""
                                        : fmt::format(", recorded in {} of {}", count_text(its_runs.size()),
                                                      counted(runs.rows().size(), "run")))});
    }
  }
  if (runs.frames().count > 0)
    findings.push_back({"Frames", "percentiles", percentiles_text(runs.frames(), "frame")});
  if (report.slow.measure.kind == RunMeasure::Kind::CallP99) {
    const std::string& name = report.slow.measure.calls;
    findings.push_back({"Latency", "percentiles",
                        keep_end(name, kRunsNameLength) + ". " +
                            percentiles_text(Percentiles::of(runs.calls().at(name)), "call")});
  }
  if (report.slow.figures.size() > 1) findings.push_back(slow_runs_finding(report.slow));
  return findings;
}

std::vector<std::string> notes_of(const RunsReport& report) {
  const std::vector<RunRow>& rows = report.runs.rows();
  std::vector<std::string> notes;
  const auto note = [&](std::string_view text, auto is_meant) {
    if (const auto count = std::ranges::count_if(rows, is_meant); count > 0)
      notes.push_back(fmt::format(fmt::runtime(text), counted(static_cast<std::uint64_t>(count), "run")));
  };
  note(
      "Only the seconds around incidents are known of {}, so the percentiles are worse than those of whole "
      "runs.",
      &RunRow::is_of_incidents);
  note("An older rsvp recorded {}, without a date, host or kernel.",
       [](const RunRow& row) { return !row.origin; });
  note("There are warnings about {}, which show when a recording is opened alone.",
       [](const RunRow& row) { return !row.warning_codes.empty(); });
  if (report.duplicates > 0)
    notes.push_back(
        fmt::format("Left out, as copies of others: {}.", counted(report.duplicates, "recording")));
  return notes;
}

std::vector<ReportTable> tables_of(const RunsReport& report) {
  return {causes_table(report.runs), percentiles_table(report), traits_table(report.slow),
          summed_functions_table(report.runs), runs_table(report)};
}

}  // namespace rsvp
