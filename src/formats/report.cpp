#include "formats/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/history/shown_stacks.h"
#include "analysis/process/process_rows.h"
#include "analysis/profile/selection.h"
#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "model/warn.h"

namespace rsvp {
namespace {

Snapshot fit_for_files(Snapshot snapshot, const Query& query, CommandLines command_lines) {
  show_interpreter(snapshot, query.with_interpreter_frames);
  for (std::size_t i = 0; command_lines == CommandLines::LeaveOut && i < snapshot.processes.size(); ++i)
    snapshot.processes.edit(i).command_line.clear();
  return snapshot;
}

}  // namespace

Report::Report(Snapshot of, Query asked, SourceReader source_reader, const PinnedProfile* baseline,
               CommandLines command_lines)
    : snapshot(fit_for_files(std::move(of), asked, command_lines)),
      query(std::move(asked)),
      profile(make_profile(snapshot, query)),
      hitches(HitchExplainer().explain_all(snapshot)),
      warnings(warnings_for(snapshot, profile)),
      read_source(std::move(source_reader)) {
  std::ranges::move(unmatched_names(snapshot, query), std::back_inserter(warnings));
  // A report has the heap's figures in any mode, and so needs the doubts about them too.
  if (snapshot.heap.watch.is_on() && !query.measure().is_of_blocks) {
    std::ranges::copy_if(snapshot.warnings, std::back_inserter(warnings),
                         [](const Warning& one) { return one.topic == Topic::Heap; });
  }
  if (baseline == nullptr) return;
  comparison = compare(snapshot, query, profile, *baseline);
  for (const Warning& flaw : baseline->snapshot.warnings) {
    if (flaw.topic == Topic::Recording && std::ranges::count(snapshot.warnings, flaw) == 0)
      warnings.push_back(warning("baseline_flawed", text_of(flaw)));
  }
  if (comparison->baseline_total.samples == 0) warnings.push_back(warning("baseline_empty"));
}

std::string unit_text(const Report& report) {
  const Measure& measure = report.query.measure();
  if (!measure.is_time()) return std::string(measure.unit);
  return fmt::format("{:.3g} ms of {}", to_milliseconds(report.snapshot.sampling.period), measure.unit);
}

std::string counted_units(const Report& report, std::uint64_t count) {
  return counted(report.query.measure(), count);
}

std::string count_text(const Report& report, const Tally& tally) {
  return count_text(report.query.measure(), tally.samples);
}

std::string address_text(const Snapshot& snapshot, LocationId id) {
  const Location& location = snapshot[id];
  if (!location.module) return snapshot[location.frames.front().function].name;
  return fmt::format("{}:{:#x}", snapshot[location.module].name, location.address.value);
}

std::vector<std::string> addresses_of(const Snapshot& snapshot, StackId stack) {
  std::vector<std::string> addresses;
  for (const LocationId id : locations_of(snapshot.stacks, stack))
    addresses.push_back(address_text(snapshot, id));
  return addresses;
}

std::map<std::pair<std::string_view, StackId>, Tally> stacks_by_process_name(const Report& report) {
  std::uint64_t sampled = 0;
  for (const ProcessRow& row : process_rows(report.snapshot, report.query, report.profile)) {
    if (row.figures.tally.samples > 0) sampled += row.figures.count;
  }
  std::map<std::pair<std::string_view, StackId>, Tally> stacks;
  if (sampled < 2) return stacks;
  for (const auto& [thread, stack, tally, blocks] :
       select_by_thread_and_stack(report.snapshot, report.query)) {
    const ProcessRecord* process = report.snapshot.find_process_of(thread);
    const bool is_named = process != nullptr && !process->name.empty();
    stacks[{is_named ? std::string_view(process->name) : "[unknown process]", stack}] += tally;
  }
  return stacks;
}

std::vector<StackWeight> most_sampled_stacks(const Episode& episode) {
  constexpr std::size_t kStacksPerEpisode = 8;
  std::vector<StackWeight> weights = episode.weights;
  std::erase_if(weights, [](const StackWeight& weight) { return weight.tally.samples == 0; });
  std::ranges::sort(weights, {}, [](const StackWeight& weight) {
    return std::tuple(-weight.tally.weight, weight.thread, weight.stack);
  });
  weights.resize(std::min(weights.size(), kStacksPerEpisode));
  return weights;
}

}  // namespace rsvp
