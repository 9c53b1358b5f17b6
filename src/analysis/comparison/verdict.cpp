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
  // A frame is dropped against its own run's pace, so the drops at two paces cannot be compared.
  if (std::chrono::abs(before.latest_expected - now.latest_expected) * 5 >= before.latest_expected) return;
  // The drops of one hitch are one event of chance.
  const auto minutes = [](const FrameTotals& each) { return to_seconds(each.time) / 60; };
  const bool differ = do_rates_differ(static_cast<double>(before.hitches), minutes(before),
                                      static_cast<double>(now.hitches), minutes(now), kFigureDeviations);
  figures.push_back({Figure::Drops, plain_change(static_cast<double>(before.dropped) / minutes(before),
                                                 static_cast<double>(now.dropped) / minutes(now),
                                                 Quantity::Count, !differ)});
}

void add_resource_changes(const JudgedSide& side_before, const JudgedSide& side_now, const WorkUnit& unit,
                          std::vector<FigureChange>& figures) {
  const RunFigures& before = *side_before.work.figures;
  const RunFigures& now = *side_now.work.figures;
  const auto is_brief = [](double ms_before, double ms_now) {
    return std::abs(ms_now - ms_before) < kLeastTimeChangeMs;
  };
  const double ms_before = to_milliseconds(before.length);
  const double ms_now = to_milliseconds(now.length);
  if (unit.kind == WorkUnit::Kind::Run)
    figures.push_back({Figure::Length,
                       plain_change(ms_before, ms_now, Quantity::Milliseconds, is_brief(ms_before, ms_now))});
  if (!side_before.cpu_ms || !side_now.cpu_ms) return;
  const double cpu_before = *side_before.cpu_ms;
  const double cpu_now = *side_now.cpu_ms;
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
  constexpr double kDelaysToExpect = 3;
  std::vector<CauseChange> causes;
  causes.reserve(before.causes.size());
  for (const LostTime& each : before.causes) causes.push_back({each, {}});
  for (const LostTime& each : now.causes) {
    const auto known =
        std::ranges::find(causes, each.cause, [](const CauseChange& one) { return one.before.cause; });
    (known != causes.end() ? *known : causes.emplace_back()).now = each;
  }
  for (CauseChange& each : causes) {
    const auto [with, without] =
        each.now.count > 0 ? std::pair(now.length, before.length) : std::pair(before.length, now.length);
    each.is_on_one_side =
        (each.before.count == 0 || each.now.count == 0) &&
        (without >= with * 3 / 4 || static_cast<double>(each.either().count) * to_seconds(without) >=
                                        kDelaysToExpect * to_seconds(with));
  }
  std::ranges::stable_sort(causes, std::greater{}, [](const CauseChange& each) {
    return std::chrono::abs(each.now.lost - each.before.lost);
  });
  return causes;
}

// In milliseconds of the present run: how much longer its threads must have been held up, at least, for this
// change.
double delay_behind(const FigureChange& figure, const RunFigures& now) {
  const double difference = figure.change.difference();
  const auto frames = static_cast<double>(now.frames.lengths.count());
  const auto calls = std::ranges::find(now.calls, figure.calls, &CallLengths::name);
  const double count = calls != now.calls.end() ? static_cast<double>(calls->count) : frames;
  switch (figure.figure) {
    case Figure::Fps:
      return frames * (1000 / figure.change.now - 1000 / figure.change.before);
    case Figure::FrameMedian:
    case Figure::CallMedian:
      return difference * count / 2;
    case Figure::FrameP99:
    case Figure::CallP99:
      return difference * count / 100;
    case Figure::Drops:
      return difference * to_seconds(now.frames.time) / 60 * to_milliseconds(now.frames.latest_expected);
    case Figure::Length:
      return difference;
    case Figure::Cpu:
    case Figure::Memory:
      break;
  }
  return 0;
}

// If the program used no more CPU time, and lacked a CPU for long enough, then other programs were in its
// way.
void blame_machine(const JudgedSide& before, const JudgedSide& now, const WorkUnit& unit, Verdict& verdict) {
  const auto cpu = std::ranges::find(verdict.figures, Figure::Cpu, &FigureChange::figure);
  if (cpu == verdict.figures.end() || !cpu->change.is_noise) return;
  const double scale = unit.now / unit.before;
  const double starved = to_milliseconds(now.work.runnable) - scale * to_milliseconds(before.work.runnable);
  double in_code = 0;
  for (const CauseChange& each : verdict.causes) {
    if (each.either().is_in_code)
      in_code += to_milliseconds(each.now.lost) - scale * to_milliseconds(each.before.lost);
  }
  for (FigureChange& figure : verdict.figures) {
    const double delay = figure.change.is_noise ? 0 : delay_behind(figure, *now.work.figures);
    if (delay == 0 || starved / delay < 0.75 || in_code / delay >= 0.5) continue;
    figure.change.is_noise = verdict.blames_machine = true;
  }
}

}  // namespace

bool CauseChange::has_come_or_gone() const {
  return is_on_one_side && either().worst >= kShortestStall / 2 && either().lost >= kShortestStall;
}

Verdict verdict_on(const JudgedSide& side_before, const JudgedSide& side_now, const WorkUnit& unit) {
  const RunFigures& before = *side_before.work.figures;
  const RunFigures& now = *side_now.work.figures;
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
  add_resource_changes(side_before, side_now, unit, verdict.figures);
  blame_machine(side_before, side_now, unit, verdict);
  if (before.failure != now.failure) {
    verdict.failure_before = before.failure;
    verdict.failure_now = now.failure;
    verdict.kind = now.failure.empty() ? Verdict::Kind::Better : Verdict::Kind::Worse;
    return verdict;
  }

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
