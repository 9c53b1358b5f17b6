#include "analysis/runs/slow_runs.h"

#include <algorithm>
#include <cmath>

namespace rsvp {
namespace {

// Of all pairs of a slow and another run, the share in which the slow one is slower.
constexpr double kLeastSeparation = 0.85;
constexpr double kLeastSlowdown = 1.08;
// A chance of 1 in 100, which is 1 in 20 over five traits.
constexpr double kSureScore = 2.33;

struct RankedRun {
  std::size_t row = 0;
  Duration figure{};
  double rank = 0;  // from 1; equal figures share the mean of theirs
};

Duration median_figure(std::vector<Duration> figures) {
  std::ranges::sort(figures);
  return (figures[(figures.size() - 1) / 2] + figures[figures.size() / 2]) / 2;
}

RunMeasure choose_measure(const std::vector<RunRow>& rows) {
  std::map<std::string, std::pair<std::size_t, std::uint64_t>> calls;  // runs, and calls in all
  for (const RunRow& row : rows) {
    for (const auto& [name, lengths] : row.calls) {
      ++calls[name].first;
      calls[name].second += lengths.count();
    }
  }
  const auto commonest = std::ranges::max_element(calls, {}, [](const auto& each) { return each.second; });
  for (const RunMeasure& measure :
       {RunMeasure{RunMeasure::Kind::FrameP99},
        RunMeasure{RunMeasure::Kind::CallP99, commonest != calls.end() ? commonest->first : ""},
        RunMeasure{RunMeasure::Kind::Length}}) {
    if (2 * std::ranges::count_if(rows, [&](const RunRow& row) { return measure.of(row).has_value(); }) >=
        std::ssize(rows))
      return measure;
  }
  return {};
}

std::vector<RankedRun> ranked_runs(const std::vector<RunRow>& rows, const RunMeasure& measure, Trait trait) {
  std::vector<RankedRun> runs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (const auto figure = measure.of(rows[i]); figure && !value_of(trait, rows[i]).empty())
      runs.push_back({i, *figure});
  }
  std::ranges::sort(runs, {}, &RankedRun::figure);
  for (RankedRun& run : runs) {
    const auto equal = std::ranges::equal_range(runs, run.figure, {}, &RankedRun::figure);
    run.rank = static_cast<double>((equal.begin() - runs.begin()) + (equal.end() - runs.begin()) + 1) / 2;
  }
  return runs;
}

struct RankedGroup {
  std::string value;
  std::vector<RankedRun> runs;
  double ranks = 0;

  double size() const { return static_cast<double>(runs.size()); }
};

// Kruskal and Wallis's test, with Wilson and Hilferty's approximation. It allows for the number of groups, so
// a trait that differs in every run, and so divides them in any way one likes, explains nothing.
double score_of(const std::vector<RankedGroup>& groups, double count) {
  double statistic = -3 * (count + 1);
  for (const RankedGroup& group : groups)
    statistic += 12 / (count * (count + 1)) * group.ranks * group.ranks / group.size();
  const auto freedom = static_cast<double>(groups.size() - 1);
  const double variance = 2 / (9 * freedom);
  return (std::cbrt(std::max(0.0, statistic) / freedom) - (1 - variance)) / std::sqrt(variance);
}

// How many of the slowest groups stand out most from the rest, by the rank-sum test, and their separation.
std::pair<std::size_t, double> best_cut(const std::vector<RankedGroup>& groups, double count) {
  std::pair<std::size_t, double> best(1, 0);
  double best_deviation = -1;
  double size = 0;
  double ranks = 0;
  for (std::size_t i = 0; i + 1 < groups.size(); ++i) {
    size += groups[i].size();
    ranks += groups[i].ranks;
    const double pairs = size * (count - size);
    const double separation = (ranks - size * (size + 1) / 2) / pairs;
    // Chance alone orders the groups, so a cut between two of those is rarely clean.
    const double deviation = (separation - 0.5) * std::sqrt(pairs) * (separation >= kLeastSeparation ? 1 : 0);
    if (deviation <= best_deviation) continue;
    best_deviation = deviation;
    best = {i + 1, separation};
  }
  return best;
}

std::optional<TraitSplit> split_by(Trait trait, const std::vector<RunRow>& rows, const RunMeasure& measure) {
  const std::vector<RankedRun> runs = ranked_runs(rows, measure, trait);
  std::map<std::string, RankedGroup> by_value;
  for (const RankedRun& run : runs) {
    RankedGroup& group = by_value[value_of(trait, rows[run.row])];
    group.runs.push_back(run);
    group.ranks += run.rank;
  }
  if (by_value.size() < 2) return std::nullopt;
  std::vector<RankedGroup> groups;
  groups.reserve(by_value.size());
  for (auto& [value, group] : by_value) groups.push_back({value, std::move(group.runs), group.ranks});
  std::ranges::stable_sort(groups, std::greater{},
                           [](const RankedGroup& group) { return group.ranks / group.size(); });

  const auto count = static_cast<double>(runs.size());
  const auto [cut, separation] = best_cut(groups, count);
  TraitSplit split{.trait = trait, .score = score_of(groups, count)};
  std::vector<Duration> slow;
  std::vector<Duration> others;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    std::vector<Duration> figures;
    for (const RankedRun& run : groups[i].runs) {
      figures.push_back(run.figure);
      (i < cut ? slow : others).push_back(run.figure);
      if (i < cut) split.slow_runs.push_back(run.row);
    }
    split.groups.push_back({groups[i].value, figures.size(), median_figure(figures), i < cut});
  }
  std::ranges::sort(split.slow_runs);
  split.other_runs = others.size();
  split.slow_median = median_figure(slow);
  split.other_median = median_figure(others);
  split.sets_apart = groups.size() < runs.size() && separation >= kLeastSeparation &&
                     split.slow_median > split.other_median * kLeastSlowdown;
  split.may_be_chance = split.score < kSureScore;
  for (RunGroup& group : split.groups) group.is_slow = group.is_slow && split.sets_apart;
  return split;
}

}  // namespace

std::optional<Duration> RunMeasure::of(const RunRow& row) const {
  switch (kind) {
    case Kind::FrameP99:
      return row.frames.count() >= kFramesWorthKeeping ? std::optional(row.frames.quantile(0.99))
                                                       : std::nullopt;
    case Kind::CallP99:
      return row.calls.contains(calls) ? std::optional(row.calls.at(calls).quantile(0.99)) : std::nullopt;
    case Kind::Length:
      return row.is_whole_life ? std::optional(row.length) : std::nullopt;
    case Kind::CpuPerSecond:
      break;
  }
  return row.cpu_time && row.length > Duration{}
             ? std::optional(from_seconds(to_seconds(*row.cpu_time) / to_seconds(row.length)))
             : std::nullopt;
}

std::string value_of(Trait trait, const RunRow& row) {
  switch (trait) {
    case Trait::Program:
      return row.program;
    case Trait::Build:
      return row.build_id;
    case Trait::Host:
      return row.origin ? row.origin->host : "";
    case Trait::CpuCount:
      return std::to_string(row.target.cores);
    case Trait::Kernel:
      return row.origin ? row.origin->kernel : "";
    case Trait::Processor:
      break;
  }
  return row.origin ? row.origin->cpu : "";
}

SlowRuns slow_runs(const std::vector<RunRow>& rows) {
  SlowRuns result{choose_measure(rows)};
  for (const RunRow& row : rows) {
    if (const auto figure = result.measure.of(row)) result.figures.push_back(*figure);
  }
  std::ranges::sort(result.figures);
  for (const Trait trait : kTraits) {
    if (auto split = split_by(trait, rows, result.measure)) result.splits.push_back(std::move(*split));
  }
  std::ranges::stable_sort(result.splits, std::greater{}, [](const TraitSplit& split) {
    return std::pair(split.sets_apart, split.sets_apart ? split.score : 0);
  });
  return result;
}

}  // namespace rsvp
