#include "analysis/frames/frame_figures.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

Json figures_json(const FrameFigures& figures) {
  const auto length = [&](Duration time) {
    return figures.measured > 0 ? Json(milliseconds_of(time)) : Json();
  };
  const auto time = [](std::optional<Duration> value) {
    return value ? Json(milliseconds_of(*value)) : Json();
  };
  const auto rate = [](std::optional<double> fps) { return fps ? Json(rounded(*fps)) : Json(); };
  Json histogram = Json::array();
  for (const FrameBin& bin : figures.histogram)
    histogram.push_back(
        {{"from_ms", milliseconds_of(bin.from)}, {"below_ms", time(bin.below)}, {"count", bin.count}});
  return {{"count", figures.count},
          {"measured", figures.measured},
          {"idle", figures.idle},
          {"expected_ms", length(figures.expected)},
          {"time_ms", milliseconds_of(figures.time)},
          {"accounted_ms", milliseconds_of(figures.accounted)},
          {"hitch_count", figures.hitches},
          {"doubtful_hitches", figures.doubtful},
          {"dropped", figures.dropped},
          {"small_drops", figures.small_drops},
          {"large_drops", figures.large_drops},
          {"between_small_drops_ms", time(figures.between_small_drops)},
          {"between_large_drops_ms", time(figures.between_large_drops)},
          {"slow", figures.slow},
          {"frozen", figures.frozen},
          {"longest_ms", length(figures.longest)},
          {"median_ms", length(figures.median)},
          {"p95_ms", length(figures.p95)},
          {"p99_ms", length(figures.p99)},
          {"fps", rate(figures.fps)},
          {"expected_fps", rate(figures.expected_fps)},
          {"normalised_fps", rate(figures.normalised_fps)},
          {"low_1_percent_fps", rate(figures.low_1_percent_fps)},
          {"low_01_percent_fps", rate(figures.low_01_percent_fps)},
          {"histogram", std::move(histogram)}};
}

Json scene_name_json(const FrameRecord& record, SceneId scene) {
  return scene ? Json(scene_path(record, scene)) : Json();
}

Json scenes_json(const FrameRecord& record) {
  Json scenes = Json::array();
  for (const SceneFigures& row : all_scene_figures(record)) {
    const Scene& scene = record.scenes[row.id.value];
    Json entry{{"name", scene.name},
               {"path", scene_path(record, row.id)},
               {"parent", scene_name_json(record, scene.parent)},
               {"runs", scene.runs},
               {"open", scene.is_open},
               {"share", rounded(row.share)}};
    entry.update(figures_json(row.figures));
    scenes.push_back(std::move(entry));
  }
  return scenes;
}

Json hitch_groups_json(const HitchCauses& causes) {
  Json groups = Json::array();
  for (const HitchGroup& group : causes.groups) {
    groups.push_back({{"name", group.name},
                      {"summary", group_text(causes, group)},
                      {"count", group.hitches.size()},
                      {"frames", group.frames},
                      {"dropped", group.dropped},
                      {"late_ms", milliseconds_of(group.late)},
                      {"hitches", group.hitches}});
  }
  return groups;
}

Json hitches_json(const Report& report) {
  const FrameRecord& record = report.snapshot.frames;
  Json hitches = Json::array();
  for (std::size_t i = 0; i < record.hitches.size(); ++i) {
    const Hitch& hitch = record.hitches[i];
    Json entry{{"dropped", hitch.dropped},
               {"expected_ms", milliseconds_of(hitch.expected)},
               {"frames", hitch.frames},
               {"doubtful", hitch.is_doubtful},
               {"scene", scene_name_json(record, hitch.scene)}};
    entry.update(episode_json(report.snapshot, *hitch.episode, report.hitches.causes[i]));
    hitches.push_back(std::move(entry));
  }
  return hitches;
}

}  // namespace

Json frames_json(const Report& report) {
  const FrameRecord& record = report.snapshot.frames;
  if (!record.source) return {};
  const FrameFigures figures = whole_run_figures(record);
  const FrameRules& rules = record.rules;
  Json frames{{"source", record.source->name},
              {"probe", text_or_null(record.source->probe)},
              {"expected_from", name_of(record.expectation)},
              {"thresholds",
               {{"small_drop", rules.small_drop},
                {"large_drop", rules.large_drop},
                {"slow_ms", milliseconds_of(rules.slow)},
                {"frozen_ms", milliseconds_of(rules.frozen)}}},
              {"lost", figures.lost},
              {"gaps", figures.gaps},
              {"unfinished_ms", milliseconds_of(unfinished_frame(report.snapshot))}};
  frames.update(figures_json(figures));
  frames["scenes"] = scenes_json(record);
  frames["groups"] = hitch_groups_json(report.hitches);
  frames["hitches"] = hitches_json(report);
  return frames;
}

}  // namespace rsvp
