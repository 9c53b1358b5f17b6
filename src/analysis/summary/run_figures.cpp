#include "analysis/summary/run_figures.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "analysis/frames/hitch_groups.h"
#include "analysis/history/run_detail.h"
#include "analysis/incidents/failures.h"
#include "analysis/process/rates.h"
#include "analysis/transactions/transaction_causes.h"
#include "analysis/transactions/transaction_statistics.h"
#include "analysis/wording/wording.h"

namespace rsvp {
namespace {

bool ends_in(const std::optional<TimeRange>& range, Timestamp end) {
  return !range || (end > range->after && end <= range->until);
}

void add_loss(LostTime& sum, Duration lost, const Cause& cause) {
  if (sum.count++ == 0 || lost > sum.worst) {
    sum.worst = lost;
    sum.sentence = cause.sentence;
  }
  sum.lost += lost;
  sum.is_in_code = sum.is_in_code || cause.group_function;
}

void add_frame_figures(Snapshot snapshot, const std::optional<TimeRange>& range, RunFigures& figures) {
  FrameRecord& record = snapshot.frames;
  if (!range && record.totals) figures.frames = *record.totals;
  if (range) {
    const auto is_older = [&](const ClassifiedFrame& frame) { return frame.end <= range->after; };
    for (std::size_t i = record.recent.partition_point(is_older);
         i < record.recent.size() && record.recent[i].end <= range->until; ++i)
      figures.frames.add(record.recent[i], record.rules);
  }
  std::erase_if(record.hitches, [&](const Hitch& hitch) { return !ends_in(range, hitch.episode->end); });
  const HitchCauses hitches = HitchExplainer().explain_all(snapshot);
  for (const HitchGroup& group : hitches.groups) {
    LostTime& sum = figures.causes.emplace_back(LostTime{"frames", group.name});
    for (const std::size_t i : group.hitches) add_loss(sum, record.hitches[i].time_late(), hitches.causes[i]);
  }
  figures.are_all_explained = hitches.kept >= figures.frames.hitches;
}

CallLengths calls_in(const Snapshot& snapshot, KindId id, const std::optional<TimeRange>& range) {
  const TransactionKind& kind = snapshot.transactions[id.value];
  if (!range)
    return {kind.name, kind.source, kind.statistics->lengths, kind.statistics->lengths.count(),
            kind.statistics->span};
  CallLengths calls{kind.name, kind.source};
  if (snapshot.detail) {
    for (const FinishedTransaction& each : snapshot.detail->transactions) {
      if (each.kind == id && ends_in(range, each.span.end)) calls.lengths.add(each.length());
    }
  }
  for (const RequestRate& rate : snapshot.request_rates) {
    if (rate.kind == id && ends_in(range, rate.until)) calls.count += rate.count;
  }
  calls.count = std::max(calls.count, calls.lengths.count());
  calls.span = range;
  return calls;
}

void add_call_causes(const Snapshot& snapshot, const TransactionKind& kind,
                     const std::optional<TimeRange>& range, RunFigures& figures) {
  TransactionSummary summary = summarize(kind);
  if (summary.outlier_count == 0) return;
  if (summary.outliers.size() < summary.outlier_count) figures.are_all_explained = false;
  std::erase_if(summary.outliers, [&](const auto& episode) { return !ends_in(range, episode->end); });
  std::string delayed = kind.is_automatic() ? title_of(kind) : "calls of " + kind.name;
  delayed[0] = static_cast<char>(std::tolower(delayed[0]));
  for (const OutlierGroup& group : outlier_groups(snapshot, kind, summary)) {
    LostTime& sum = figures.causes.emplace_back(LostTime{delayed, group.name});
    for (const auto& [episode, cause] : group.members)
      add_loss(sum, std::max(Duration{}, episode->length() - summary.median), cause);
  }
}

// One delay can show in a frame, in a call, in a request and in a turn of the event loop. So a cause's time
// is summed over the names of each of those, and the greatest sum stands for it.
std::vector<LostTime> by_cause(const std::map<int, std::vector<LostTime>>& by_source) {
  std::map<std::string, LostTime> greatest;
  for (const auto& [source, losses] : by_source) {
    std::map<std::string, LostTime> sums;
    for (const LostTime& loss : losses) sums[loss.cause].add(loss);
    for (const auto& [cause, sum] : sums) {
      if (LostTime& known = greatest[cause]; known.count == 0 || sum.lost > known.lost) known = sum;
    }
  }
  std::vector<LostTime> causes;
  causes.reserve(greatest.size());
  for (const auto& [cause, loss] : greatest) causes.push_back(loss);
  std::ranges::stable_sort(causes, std::greater{}, &LostTime::lost);
  return causes;
}

std::string failure_in(const Snapshot& snapshot) {
  for (const ProcessRecord& process : snapshot.processes) {
    if (has_crashed(snapshot, process)) return "crashed in " + crash_incident(snapshot, process).cause;
  }
  if (std::ranges::any_of(snapshot.locks.deadlocks, &Deadlock::is_certain)) return "deadlocked";
  return snapshot.exit && snapshot.exit->code.value_or(0) != 0 ? exit_text(*snapshot.exit) : "";
}

}  // namespace

void LostTime::add(const LostTime& other) {
  LostTime sum = count == 0 || other.worst > worst ? other : *this;
  if (count > 0 && delayed != other.delayed) sum.delayed = "several kinds";
  sum.count = count + other.count;
  sum.lost = lost + other.lost;
  sum.is_in_code = is_in_code || other.is_in_code;
  *this = std::move(sum);
}

std::optional<Duration> cpu_time_in(const Snapshot& snapshot, const TimeRange& range) {
  const auto& readings = snapshot.totals.readings;
  if (readings.size() < 2 ||
      (readings.front().time > range.after && readings.front().time != snapshot.totals.first_reading->time))
    return std::nullopt;
  const auto used_by = [&](Timestamp time) {
    const std::size_t later = std::clamp<std::size_t>(first_after(readings, time), 1, readings.size() - 1);
    const ResourceReading& from = readings[later - 1];
    const ResourceReading& to = readings[later];
    const double part =
        to.time > from.time
            ? std::clamp(to_seconds(time - from.time) / to_seconds(to.time - from.time), 0.0, 1.0)
            : 1;
    return from.resources.cpu_time +
           from_seconds(part * to_seconds(to.resources.cpu_time - from.resources.cpu_time));
  };
  return std::max(Duration{}, used_by(range.until) - used_by(range.after));
}

RunFigures run_figures(const Snapshot& snapshot, std::optional<TimeRange> range) {
  RunFigures figures{range ? range->length() : snapshot.now - snapshot.start};
  add_frame_figures(snapshot, range, figures);
  std::map<int, std::vector<LostTime>> by_source{{-1, std::exchange(figures.causes, {})}};
  for (std::size_t i = 0; i < snapshot.transactions.size(); ++i) {
    const TransactionKind& kind = snapshot.transactions[i];
    if (!kind.statistics) continue;
    add_call_causes(snapshot, kind, range, figures);
    std::ranges::move(std::exchange(figures.causes, {}),
                      std::back_inserter(by_source[static_cast<int>(kind.source)]));
    if (kind.source == TransactionSource::EventLoop) continue;
    if (CallLengths calls = calls_in(snapshot, KindId::at(i), range); calls.lengths.count() > 0)
      figures.calls.push_back(std::move(calls));
  }
  figures.causes = by_cause(by_source);
  if (!range || range->until >= snapshot.now) figures.failure = failure_in(snapshot);
  if (const auto usage =
          range ? usage_around(snapshot, range->after, range->until) : whole_run_usage(snapshot)) {
    figures.cpu_load = usage->rates.cpu_load;
    figures.peak_resident_bytes = static_cast<std::uint64_t>(usage->peak_bytes);
  }
  return figures;
}

}  // namespace rsvp
