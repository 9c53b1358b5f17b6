#include "analysis/summary/run_figures.h"

#include <algorithm>
#include <cctype>

#include "analysis/frames/hitch_groups.h"
#include "analysis/history/run_detail.h"
#include "analysis/process/rates.h"
#include "analysis/transactions/transaction_causes.h"
#include "analysis/transactions/transaction_statistics.h"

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
  if (!range) return {kind.name, kind.source, kind.statistics->lengths, kind.statistics->lengths.count()};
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

}  // namespace

RunFigures run_figures(const Snapshot& snapshot, std::optional<TimeRange> range) {
  RunFigures figures{range ? range->length() : snapshot.now - snapshot.start};
  add_frame_figures(snapshot, range, figures);
  for (std::size_t i = 0; i < snapshot.transactions.size(); ++i) {
    const TransactionKind& kind = snapshot.transactions[i];
    if (!kind.statistics) continue;
    add_call_causes(snapshot, kind, range, figures);
    if (kind.source == TransactionSource::EventLoop) continue;
    if (CallLengths calls = calls_in(snapshot, KindId::at(i), range); calls.lengths.count() > 0)
      figures.calls.push_back(std::move(calls));
  }
  std::ranges::stable_sort(figures.causes, std::greater{}, &LostTime::lost);
  if (const auto usage =
          range ? usage_around(snapshot, range->after, range->until) : whole_run_usage(snapshot)) {
    figures.cpu_load = usage->rates.cpu_load;
    figures.peak_resident_bytes = static_cast<std::uint64_t>(usage->peak_bytes);
  }
  return figures;
}

}  // namespace rsvp
