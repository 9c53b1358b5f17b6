#include <algorithm>

#include "analysis/wording/wording.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kCauses = 12;
constexpr std::size_t kHitchesPerCause = 5;
constexpr std::size_t kSceneRows = 100;

Markup cause_card(const Report& report, const HitchGroup& group, Duration all_late, bool is_worst) {
  const FrameRecord& record = report.snapshot.frames;
  Markup rows;
  for (const std::size_t i : at_most(kHitchesPerCause, group.hitches)) {
    const Hitch& hitch = record.hitches[i];
    rows += episode_row(report.snapshot, *hitch.episode, report.hitches.causes[i], is_worst && rows.empty(),
                        short_name(scene_path(record, hitch.scene)));
  }
  return Markup("<article><header><h3>{}</h3><p>{} dropped, {} late in all</p>{}</header>\n{}{}</article>\n",
                group_text(report.hitches, group), counted(group.dropped, "frame"), duration_text(group.late),
                bar(Tally{0, group.late}.share_of({0, all_late}), "large-drop"), rows,
                left_out(group.hitches.size(), kHitchesPerCause, "shorter one"));
}

Markup frame_facts(const FrameRecord& record, const FrameFigures& figures) {
  Markup facts;
  if (figures.fps) {
    facts.add("<dt>Rate<dd>{}\n<dt>Lows<dd>{}\n", rate_text(figures), lows_text(figures));
  }
  facts.add("<dt>Expected<dd>{}, {}\n", length_text(figures.expected),
            expectation_text(record.expectation, figures.expected));
  facts.add("<dt>Lengths<dd>median {}, p95 {}, p99 {}, longest {}; {} slow, {} frozen\n",
            length_text(figures.median), milliseconds_text(figures.p95), milliseconds_text(figures.p99),
            milliseconds_text(figures.longest), count_text(figures.slow), count_text(figures.frozen));
  facts.add("<dt>Dropped<dd>{}\n", dropped_text(figures));
  if (figures.dropped > 0) {
    facts.add("<dt>Small drops<dd>{}\n<dt>Large drops<dd>{}\n",
              drops_text(figures.small_drops, record.rules.small_drop, figures.between_small_drops),
              drops_text(figures.large_drops, record.rules.large_drop, figures.between_large_drops));
  }
  return Markup("<dl class='facts'>{}</dl>\n", facts);
}

Markup length_histogram(const FrameFigures& figures) {
  Markup rows;
  for (const FrameBin& bin : figures.histogram) {
    if (bin.count == 0) continue;
    const std::string range =
        bin.below ? fmt::format("{} to {}", milliseconds_text(bin.from), length_text(*bin.below))
                  : "over " + length_text(bin.from);
    rows.add("<tr><td class='number faint'>{}<td class='number'>{}<td class='rest'>{}\n", range,
             count_text(bin.count),
             bar(static_cast<double>(bin.count) / static_cast<double>(figures.measured), "cool"));
  }
  return Markup("<table class='histogram'><tr class='number'><th>length<th>frames<th>\n{}</table>\n", rows);
}

Markup scenes_table(const FrameRecord& record) {
  const std::vector<SceneFigures> scenes = all_scene_figures(record);
  if (scenes.empty()) return {};
  Markup rows;
  for (const SceneFigures& scene : at_most(kSceneRows, scenes)) {
    const FrameFigures& figures = scene.figures;
    rows.add("<tr class='number'><td>{}<td>{}<td>{}<td>{}", count_text(figures.count),
             percent_text(scene.share), fps_text(figures.fps), count_text(figures.dropped));
    for (const Duration length : {figures.median, figures.p99, figures.longest})
      rows.add("<td>{}", figures.measured > 0 ? length_text(length) : "-");
    rows.add("<td class='rest name'>{}\n", short_name(scene_path(record, scene.id)));
  }
  return Markup(
      "<table><tr class='number'><th>frames<th>share<th>fps<th>dropped<th>median<th>p99<th>worst"
      "<th class='rest'>scene\n{}</table>\n{}",
      rows, left_out(scenes.size(), kSceneRows, "scene"));
}

}  // namespace

Section hitches_section(const Report& report) {
  const std::vector<HitchGroup>& groups = report.hitches.groups;
  Duration late{};
  for (const HitchGroup& group : groups) late += group.late;
  Markup body;
  for (const HitchGroup& group : at_most(kCauses, groups))
    body += cause_card(report, group, late, body.empty());
  body += left_out(groups.size(), kCauses, "lesser cause");
  return {"hitches", "Hitches", hitches_remark(report), body};
}

Section frames_section(const Report& report) {
  const FrameRecord& record = report.snapshot.frames;
  if (!record.source) return {};
  const FrameFigures figures = whole_run_figures(record);
  Markup body = figures.measured == 0 ? note("No frame's length is known.")
                                      : Markup("<div class='pair'>{}{}</div>\n", frame_facts(record, figures),
                                               length_histogram(figures));
  if (const Duration open = unfinished_frame(report.snapshot); open > record.rules.frozen)
    body.add("<p class='alert'>No frame ended in the last {}, which is in no figure.</p>\n",
             duration_text(open));
  body += scenes_table(record);

  std::string remark = fmt::format("{} from {}", count_text(figures.count), source_text(*record.source));
  if (figures.idle > 0) remark += fmt::format("; {} came after a pause", count_text(figures.idle));
  return {"frames", "Frames", remark + loss_text(figures), body};
}

}  // namespace rsvp::html
