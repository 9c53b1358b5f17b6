#include "analysis/runs/run_set.h"

#include <algorithm>

#include "analysis/incidents/failures.h"
#include "analysis/profile/profile.h"
#include "analysis/summary/run_facts.h"

namespace rsvp {
namespace {

template <class Map, class Weight>
auto heaviest_first(const Map& map, Weight weight) {
  std::vector<typename Map::mapped_type> values;
  values.reserve(map.size());
  for (const auto& [key, value] : map) values.push_back(value);
  std::ranges::stable_sort(values, std::greater{}, weight);
  return values;
}

}  // namespace

Percentiles Percentiles::of(const LengthHistogram& lengths) {
  return {lengths.count(), lengths.quantile(0.5), lengths.quantile(0.95), lengths.quantile(0.99),
          lengths.quantile(1)};
}

std::size_t RunSet::add(const std::string& file, const Snapshot& snapshot, Query query,
                        std::optional<Sequel> sequel) {
  query.after = sequel ? sequel->after : std::nullopt;
  const RunFigures figures = run_figures(
      snapshot, query.after ? std::optional(TimeRange{*query.after, std::max(*query.after, snapshot.now)})
                            : std::nullopt);
  const std::size_t run = sequel ? sequel->run : rows_.size();
  if (!sequel) {
    rows_.push_back({.file = file,
                     .program = program_of(snapshot),
                     .build_id = build_id_of(snapshot),
                     .target = snapshot.root().target,
                     .origin = snapshot.origin,
                     .is_whole_life = is_whole_life(snapshot) && !snapshot.incident,
                     .is_of_incidents = snapshot.incident.has_value()});
  }
  RunRow& row = rows_[run];
  ++row.files;
  row.length += figures.length;
  if (figures.cpu_load)
    row.cpu_time =
        row.cpu_time.value_or(Duration{}) + from_seconds(*figures.cpu_load * to_seconds(figures.length));
  row.peak_resident_bytes = std::max(row.peak_resident_bytes, figures.peak_resident_bytes);
  if (snapshot.exit) row.exit = snapshot.exit;
  for (const Warning& warning : snapshot.warnings) row.warning_codes.insert(printable(warning.code));
  row.frames.add(figures.frames.lengths);
  frames_.add(figures.frames.lengths);
  for (const CallLengths& calls : figures.calls) {
    row.calls[calls.name].add(calls.lengths);
    calls_[calls.name].add(calls.lengths);
  }
  for (const LostTime& loss : figures.causes) {
    SummedCause& cause = causes_[loss.cause];
    if (cause.runs.empty() || loss.worst > cause.sum.worst) cause.worst_file = file;
    cause.runs.insert(run);
    cause.sum.add(loss);
  }
  are_all_explained_ = are_all_explained_ && figures.are_all_explained && !snapshot.incident;
  add_failures(file, snapshot, run);
  add_functions(snapshot, query);
  return run;
}

// The recordings hold some of the same delays, and perhaps milder ones too, so the greater sum is a lower
// bound.
void RunSet::add_counted(const LostTime& loss) {
  LostTime& sum = causes_[loss.cause].sum;
  if (sum.count == 0) sum = loss;
  if (loss.lost <= sum.lost) return;
  sum.lost = loss.lost;
  sum.count = loss.count;
}

// Under --watch, each has a recording of its own, and may show in its neighbours too.
void RunSet::add_failures(const std::string& file, const Snapshot& snapshot, std::size_t run) {
  const auto add = [&](const Incident& incident) {
    failures_.try_emplace({incident.kind, incident.cause}, SummedFailure{incident, {}, file})
        .first->second.runs.insert(run);
  };
  if (snapshot.incident) {
    constexpr std::array kFailures{Incident::Kind::Crash, Incident::Kind::Deadlock, Incident::Kind::Hang,
                                   Incident::Kind::MemoryJump};
    if (std::ranges::count(kFailures, snapshot.incident->kind) > 0) add(*snapshot.incident);
    return;
  }
  for (const ProcessRecord& process : snapshot.processes) {
    if (has_crashed(snapshot, process)) add(crash_incident(snapshot, process));
  }
  for (const Deadlock& deadlock : snapshot.locks.deadlocks) {
    if (deadlock.is_certain) add(deadlock_incident(snapshot, deadlock));
  }
}

void RunSet::add_functions(const Snapshot& snapshot, const Query& query) {
  const Profile profile = make_profile(snapshot, query);
  sampled_time_ += profile.total.time();
  for (const FunctionTally& tally : profile.functions) {
    const Function& function = snapshot[tally.function];
    const std::string module = snapshot.module_name_of(tally.function);
    SummedFunction& sum = functions_
                              .try_emplace({function.full_name, module},
                                           SummedFunction{function.name, function.full_name, module})
                              .first->second;
    sum.own_time += tally.self.time();
    sum.total_time += tally.total.time();
  }
}

std::vector<SummedCause> RunSet::causes() const {
  return heaviest_first(causes_, [](const SummedCause& cause) { return cause.sum.lost; });
}

std::vector<SummedFailure> RunSet::failures() const {
  return heaviest_first(failures_, [](const SummedFailure& failure) { return failure.runs.size(); });
}

std::vector<SummedFunction> RunSet::functions() const {
  return heaviest_first(functions_, &SummedFunction::own_time);
}

}  // namespace rsvp
