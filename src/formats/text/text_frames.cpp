#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "analysis/frames/frame_figures.h"
#include "analysis/wording/wording.h"
#include "formats/text/text_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kListedScenes = 30;
constexpr std::size_t kListedGroups = 6;
constexpr std::size_t kHitchesPerGroup = 3;
constexpr std::size_t kAddressesPerStack = 6;
constexpr double kHistogramWidth = 40;

void write_frame_figures(TextPage& page, const FrameRecord& record, const FrameFigures& figures) {
  if (figures.fps) {
    page.line("  Rate         {}", rate_text(figures));
    page.line("  Lows         {}", lows_text(figures));
  }
  page.line("  Expected     {} ms, {}", milliseconds_text(figures.expected),
            expectation_text(record.expectation, figures.expected));
  page.line("  Lengths      median {} ms, p95 {}, p99 {}, longest {}; {} slow, {} frozen",
            milliseconds_text(figures.median), milliseconds_text(figures.p95), milliseconds_text(figures.p99),
            milliseconds_text(figures.longest), count_text(figures.slow), count_text(figures.frozen));
  page.line("  Dropped      {}", dropped_text(figures));
  if (figures.dropped == 0) return;
  page.line("  Small drops  {}",
            drops_text(figures.small_drops, record.rules.small_drop, figures.between_small_drops));
  page.line("  Large drops  {}",
            drops_text(figures.large_drops, record.rules.large_drop, figures.between_large_drops));
}

void write_histogram(TextPage& page, const std::vector<FrameBin>& bins) {
  if (bins.size() < 2) return;
  page.line("");
  const auto most = static_cast<double>(std::ranges::max(bins, {}, &FrameBin::count).count);
  for (const FrameBin& bin : bins) {
    if (bin.count == 0) continue;
    const long width = std::lround(kHistogramWidth * static_cast<double>(bin.count) / most);
    std::string bar = width == 0 ? "▏" : "";
    for (long i = 0; i < width; ++i) bar += "█";
    const std::string from = milliseconds_text(bin.from);
    page.line("  {:>10} ms {:>9}  {}",
              bin.below ? from + " to " + milliseconds_text(*bin.below) : "over " + from,
              count_text(bin.count), bar);
  }
}

void write_scenes(TextPage& page, const FrameRecord& record) {
  const std::vector<SceneFigures> rows = all_scene_figures(record);
  if (rows.empty()) return;
  page.line("\nScenes\n  {:>9} {:>7} {:>6} {:>7} {:>6} {:>7} {:>6} {:>6} {:>6} {:>6} {:>6}  scene", "frames",
            "share", "fps", "dropped", "small", "large", "slow", "frozen", "median", "p99", "worst");
  for (const SceneFigures& row : at_most(kListedScenes, rows)) {
    const FrameFigures& figures = row.figures;
    const Scene& scene = record.scenes[row.id.value];
    const auto length = [&](Duration time) { return figures.measured > 0 ? milliseconds_text(time) : "-"; };
    page.line("  {:>9} {:>7} {:>6} {:>7} {:>6.0f} {:>7.0f} {:>6} {:>6} {:>6} {:>6} {:>6}  {}{}{}",
              count_text(figures.count), percent_text(row.share), fps_text(figures.fps),
              count_text(figures.dropped), figures.small_drops, figures.large_drops, count_text(figures.slow),
              count_text(figures.frozen), length(figures.median), length(figures.p99),
              length(figures.longest), std::string(2 * row.depth, ' '), scene.name,
              scene.runs > 1 ? fmt::format(" ({} runs)", count_text(scene.runs)) : "");
  }
  if (rows.size() > kListedScenes) page.line("  and {} more", rows.size() - kListedScenes);
}

void write_hitch_group(TextPage& page, const Report& report, const HitchGroup& group) {
  const FrameRecord& record = report.snapshot.frames;
  page.line("\n  {}: {} dropped, {} late in all", group_text(report.hitches, group),
            counted(group.dropped, "frame"), duration_text(group.late));
  for (const std::size_t i : at_most(kHitchesPerGroup, group.hitches)) {
    const Hitch& hitch = record.hitches[i];
    write_cause(page, report.snapshot, *hitch.episode, report.hitches.causes[i],
                scene_path(record, hitch.scene));
    if (i == group.hitches.front()) write_path(page, report.snapshot, *hitch.episode);
  }
}

// Where names are missing, the machine that has the symbols can supply them.
void write_unnamed_causes(TextPage& page, const Report& report, std::span<const HitchGroup> groups) {
  const Snapshot& snapshot = report.snapshot;
  std::set<ModuleId> modules;
  for (const HitchGroup& group : groups) {
    const Cause& cause = report.hitches.causes[group.hitches.front()];
    if (!cause.function || !snapshot[cause.function].unnamed) continue;
    const bool is_first = modules.empty();
    std::string text;
    const std::vector<std::string> addresses = addresses_of(snapshot, cause.stack);
    StackId row = cause.stack;
    for (std::size_t i = 0; i < std::min(addresses.size(), kAddressesPerStack);
         ++i, row = snapshot[row].parent) {
      if (snapshot.class_of(snapshot[row].location).is_script) continue;
      text += ' ' + addresses[addresses.size() - 1 - i];
      modules.insert(snapshot[snapshot[row].location].module);
    }
    if (text.empty()) continue;
    if (is_first) page.line("\n  To symbolize elsewhere, the innermost call first");
    page.line("   {}", text);
  }
  for (const ModuleId id : modules) {
    if (id && !snapshot[id].build_id.empty())
      page.line("    {} has build id {}", snapshot[id].name, snapshot[id].build_id);
  }
}

void write_hitches(TextPage& page, const Report& report) {
  const std::vector<HitchGroup>& all = report.hitches.groups;
  if (all.empty()) return;
  page.line("\nHitches, {}", hitches_remark(report));
  const auto listed = at_most(kListedGroups, all);
  for (const HitchGroup& group : listed) write_hitch_group(page, report, group);
  if (all.size() > listed.size())
    page.line("\n  and {}", counted(all.size() - listed.size(), "lesser cause"));
  write_unnamed_causes(page, report, listed);
}

}  // namespace

void write_frames(TextPage& page, const Report& report) {
  const FrameRecord& record = report.snapshot.frames;
  if (!record.source) return;
  const FrameFigures figures = whole_run_figures(record);
  page.line("\nFrames: {} from {}{}{}", count_text(figures.count), source_text(*record.source),
            figures.idle > 0 ? fmt::format("; {} came after a pause", count_text(figures.idle)) : "",
            loss_text(figures));
  if (figures.measured > 0) write_frame_figures(page, record, figures);
  if (const Duration open = unfinished_frame(report.snapshot); open > record.rules.frozen)
    page.line("  Unfinished: no frame ended in the last {}, which is in no figure", duration_text(open));
  write_histogram(page, figures.histogram);
  write_scenes(page, record);
  write_hitches(page, report);
}

}  // namespace rsvp
