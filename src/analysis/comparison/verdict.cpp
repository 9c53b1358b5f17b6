#include "analysis/comparison/verdict.h"

#include <algorithm>
#include <cmath>

#include "analysis/transactions/transaction_statistics.h"

namespace rsvp {
namespace {

using Figure = FigureChange::Figure;

// In standard deviations. There are only a few figures.
constexpr double kFigureDeviations = 2;
// Smaller changes come of page sizes and of the kernel's ticks.
constexpr double kLeastMemoryChange = 1U << 20U;
constexpr double kLeastTimeChangeMs = 20;

Change plain_change(double before, double now, Quantity quantity, bool could_be_chance) {
  Change change{before, now, true, quantity};
  change.is_noise = could_be_chance || !change.is_large_enough();
  return change;
}

// The rank of a quantile is binomial, so the lengths a few deviations to each side of it bound the true one.
Change quantile_change(const LengthHistogram& before, const LengthHistogram& now, double share) {
  const auto bounds = [share](const LengthHistogram& lengths) {
    const double margin =
        kFigureDeviations * std::sqrt(share * (1 - share) / static_cast<double>(lengths.count()));
    return std::pair(lengths.quantile(std::max(0.0, share - margin)),
                     lengths.quantile(std::min(1.0, share + margin)));
  };
  const auto [least_before, most_before] = bounds(before);
  const auto [least_now, most_now] = bounds(now);
  return plain_change(to_milliseconds(before.quantile(share)), to_milliseconds(now.quantile(share)),
                      Quantity::Milliseconds, least_now <= most_before && least_before <= most_now);
}

void add_frame_changes(const FrameTotals& before, const FrameTotals& now,
                       std::vector<FigureChange>& figures) {
  if (std::min(before.lengths.count(), now.lengths.count()) < kFramesWorthKeeping ||
      std::min(before.time, now.time) <= Duration{})
    return;
  if (std::min(before.continuous, now.continuous) >= kFramesWorthKeeping &&
      std::min(before.continuous_time, now.continuous_time) > Duration{}) {
    const auto fps = [](const FrameTotals& each) {
      return static_cast<double>(each.continuous) / to_seconds(each.continuous_time);
    };
    figures.push_back({Figure::Fps, plain_change(fps(before), fps(now), Quantity::Count, false)});
  }
  figures.push_back({Figure::FrameMedian, quantile_change(before.lengths, now.lengths, 0.5)});
  figures.push_back({Figure::FrameP99, quantile_change(before.lengths, now.lengths, 0.99)});
  // The drops of one hitch are one event of chance.
  const auto minutes = [](const FrameTotals& each) { return to_seconds(each.time) / 60; };
  const bool differ = do_rates_differ(static_cast<double>(before.hitches), minutes(before),
                                      static_cast<double>(now.hitches), minutes(now), kFigureDeviations);
  figures.push_back({Figure::Drops, plain_change(static_cast<double>(before.dropped) / minutes(before),
                                                 static_cast<double>(now.dropped) / minutes(now),
                                                 Quantity::Count, !differ)});
}

void add_resource_changes(const RunFigures& before, const RunFigures& now, const WorkUnit& unit,
                          std::vector<FigureChange>& figures) {
  const auto is_brief = [](double ms_before, double ms_now) {
    return std::abs(ms_now - ms_before) < kLeastTimeChangeMs;
  };
  const double ms_before = to_milliseconds(before.length);
  const double ms_now = to_milliseconds(now.length);
  if (unit.kind == WorkUnit::Kind::Run)
    figures.push_back({Figure::Length,
                       plain_change(ms_before, ms_now, Quantity::Milliseconds, is_brief(ms_before, ms_now))});
  if (!before.cpu_load || !now.cpu_load) return;
  const double cpu_before = *before.cpu_load * ms_before / unit.before;
  const double cpu_now = *now.cpu_load * ms_now / unit.now;
  const double fewer = std::min(unit.before, unit.now);
  figures.push_back({Figure::Cpu, plain_change(cpu_before, cpu_now, Quantity::Milliseconds,
                                               is_brief(cpu_before * fewer, cpu_now * fewer))});
  const auto bytes_before = static_cast<double>(before.peak_resident_bytes);
  const auto bytes_now = static_cast<double>(now.peak_resident_bytes);
  if (bytes_before > 0 && bytes_now > 0) {
    figures.push_back(
        {Figure::Memory, plain_change(bytes_before, bytes_now, Quantity::Bytes,
                                      std::abs(bytes_now - bytes_before) < kLeastMemoryChange)});
  }
}

std::vector<CauseChange> cause_changes(const RunFigures& before, const RunFigures& now) {
  std::vector<CauseChange> causes;
  causes.reserve(before.causes.size());
  for (const LostTime& each : before.causes) causes.push_back({each, {}});
  for (const LostTime& each : now.causes) {
    // A port may differ between the runs, so it is enough that the cause is the same.
    const auto is_same = [&](const CauseChange& known) {
      return known.now.count == 0 && known.before.cause == each.cause;
    };
    auto known = std::ranges::find_if(
        causes, [&](const CauseChange& one) { return is_same(one) && one.before.delayed == each.delayed; });
    if (known == causes.end()) known = std::ranges::find_if(causes, is_same);
    (known != causes.end() ? *known : causes.emplace_back()).now = each;
  }
  std::ranges::stable_sort(causes, std::greater{}, [](const CauseChange& each) {
    return std::chrono::abs(each.now.lost - each.before.lost);
  });
  return causes;
}

}  // namespace

bool CauseChange::has_come_or_gone() const {
  return (before.count == 0 || now.count == 0) && either().worst >= kShortestStall / 2 &&
         either().lost >= kShortestStall;
}

Verdict verdict_on(const RunFigures& before, const RunFigures& now, const WorkUnit& unit) {
  Verdict verdict{.causes = cause_changes(before, now)};
  add_frame_changes(before.frames, now.frames, verdict.figures);
  for (const auto& [earlier, later] : paired_calls(before, now)) {
    for (const auto& [figure, share] : {std::pair(Figure::CallMedian, 0.5), {Figure::CallP99, 0.99}}) {
      Change change = quantile_change(earlier->lengths, later->lengths, share);
      // One length alone, as a start-up's, shows nothing of how much they vary.
      if (std::min(earlier->count, later->count) == 1 && std::abs(change.difference()) < kLeastTimeChangeMs)
        change.is_noise = true;
      if (figure == Figure::CallMedian || std::min(earlier->count, later->count) > 1)
        verdict.figures.push_back({figure, change, later->name, later->source});
    }
  }
  add_resource_changes(before, now, unit, verdict.figures);

  bool has_better = false;
  bool has_worse = false;
  for (const FigureChange& each : verdict.figures) {
    if (!each.change.is_noise) (each.is_better() ? has_better : has_worse) = true;
  }
  if (has_better) verdict.kind = has_worse ? Verdict::Kind::Mixed : Verdict::Kind::Better;
  if (has_worse && !has_better) verdict.kind = Verdict::Kind::Worse;
  return verdict;
}

}  // namespace rsvp
