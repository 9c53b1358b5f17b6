#include "analysis/frames/frame_figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/frames/frame_totals.h"
#include "analysis/history/snapshot.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kFramesForARate = 8;
// No common refresh period lies near an edge, so a steady rate fills one bin.
constexpr std::array kBinEdgesMs{0, 1, 2, 3, 6, 9, 12, 18, 24, 36, 60, 120, 240, 700};

std::vector<FrameBin> bins_of(const LengthHistogram& lengths) {
  std::vector<FrameBin> bins;
  for (const int edge : kBinEdgesMs) {
    if (!bins.empty()) bins.back().below = std::chrono::milliseconds(edge);
    bins.push_back({.from = std::chrono::milliseconds(edge)});
  }
  auto bin = bins.begin();
  for (const LengthHistogram::Bucket& bucket : lengths.buckets()) {
    while (bin->below && bucket.mean() >= *bin->below) ++bin;
    bin->count += bucket.count;
  }
  bins.erase(bin + 1, bins.end());
  bins.erase(bins.begin(), std::ranges::find_if(bins, &FrameBin::count));
  return bins;
}

std::optional<Duration> time_between(double drops, const FrameTotals& totals) {
  if (drops == 0) return std::nullopt;
  // Frames that are faster than expected account for more time than has passed.
  return std::chrono::round<Duration>(std::min(totals.accounted, totals.time) / drops);
}

void add_rates(const FrameTotals& totals, FrameFigures& figures) {
  // Two inputs in quick succession are no frame rate.
  const bool is_sparse = totals.continuous < kFramesForARate && totals.continuous * 2 < figures.measured;
  if (is_sparse || totals.continuous_time <= Duration{}) return;
  figures.fps = static_cast<double>(totals.continuous) / to_seconds(totals.continuous_time);
  figures.expected_fps =
      static_cast<double>(figures.measured + totals.dropped) / to_seconds(totals.accounted);
  figures.normalised_fps = 60 * std::min(1.0, *figures.fps / *figures.expected_fps);
  figures.low_1_percent_fps = 1 / to_seconds(totals.lengths.mean_of_longest(0.01));
  figures.low_01_percent_fps = 1 / to_seconds(totals.lengths.mean_of_longest(0.001));
}

FrameFigures figures_from(const FrameTotals& totals, const FrameRules& rules) {
  FrameFigures figures{
      .count = totals.count(),
      .measured = totals.lengths.count(),
      .idle = totals.idle,
      .lost = totals.lost,
      .gaps = totals.gaps,
      .expected = totals.latest_expected,
      .time = totals.time,
      .accounted = totals.accounted,
      .hitches = totals.hitches,
      .doubtful = totals.doubtful,
      .dropped = totals.dropped,
      .small_drops = static_cast<double>(totals.dropped_in_small) / std::max(1U, rules.small_drop),
      .large_drops = static_cast<double>(totals.dropped_in_large) / std::max(1U, rules.large_drop),
      .slow = totals.slow,
      .frozen = totals.frozen,
      .longest = totals.longest,
      .median = totals.lengths.quantile(0.5),
      .p95 = totals.lengths.quantile(0.95),
      .p99 = totals.lengths.quantile(0.99),
      .histogram = bins_of(totals.lengths)};
  figures.between_small_drops = time_between(figures.small_drops, totals);
  figures.between_large_drops = time_between(figures.large_drops, totals);
  add_rates(totals, figures);
  return figures;
}

void list_scenes(const FrameRecord& record, SceneId parent, std::uint64_t parent_frames, std::size_t depth,
                 std::vector<SceneFigures>& list) {
  for (std::size_t i = 0; i < record.scenes.size(); ++i) {
    if (record.scenes[i].parent != parent) continue;
    FrameFigures figures = scene_figures(record, SceneId::at(i));
    const std::uint64_t frames = figures.count;
    const std::uint64_t inside = frames > 0 ? frames - record.scenes[i].totals->outside_parent : 0;
    const double share =
        parent_frames > 0 ? static_cast<double>(inside) / static_cast<double>(parent_frames) : 0;
    list.push_back({SceneId::at(i), depth, share, std::move(figures)});
    list_scenes(record, SceneId::at(i), frames, depth + 1, list);
  }
}

}  // namespace

FrameFigures whole_run_figures(const FrameRecord& record) {
  return record.totals ? figures_from(*record.totals, record.rules) : FrameFigures{};
}

FrameFigures scene_figures(const FrameRecord& record, SceneId scene) {
  const auto& totals = record.scenes[scene.value].totals;
  return totals ? figures_from(*totals, record.rules) : FrameFigures{};
}

FrameFigures recent_figures(const FrameRecord& record, Timestamp after) {
  FrameTotals totals;
  const auto is_older = [after](const ClassifiedFrame& frame) { return frame.end <= after; };
  for (std::size_t i = record.recent.partition_point(is_older); i < record.recent.size(); ++i)
    totals.add(record.recent[i], record.rules);
  return figures_from(totals, record.rules);
}

Duration unfinished_frame(const Snapshot& snapshot) {
  const auto& last_end = snapshot.frames.last_end;
  return last_end ? std::max(Duration{}, snapshot.caught_up_at - *last_end) : Duration{};
}

std::vector<SceneFigures> all_scene_figures(const FrameRecord& record) {
  std::vector<SceneFigures> list;
  list_scenes(record, {}, record.totals ? record.totals->count() : 0, 0, list);
  return list;
}

std::string scene_path(const FrameRecord& record, SceneId scene) {
  if (!scene) return {};
  const Scene& inner = record.scenes[scene.value];
  return inner.parent ? scene_path(record, inner.parent) + " > " + inner.name : inner.name;
}

std::string source_text(const FrameSource& source) {
  return source.probe.empty() ? source.name : fmt::format("{} ({})", source.name, source.probe);
}

std::string_view name_of(Expectation expectation) {
  constexpr std::array<std::string_view, 4> kNames{"marker", "target", "pace", "assumed"};
  return kNames.at(static_cast<std::size_t>(expectation));
}

std::string milliseconds_text(Duration duration) {
  const double ms = to_milliseconds(duration);
  if (ms >= 39.95) return fmt::format("{:.0f}", ms);
  std::string text = fmt::format("{:.{}f}", ms, ms > 0 && ms < 0.995 ? 2 : 1);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

}  // namespace rsvp
