#include "analysis/frames/scene_tracker.h"

#include <algorithm>

#include "base/text.h"
#include "model/warn.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostScenes = 256;
constexpr std::size_t kMostOpenScenes = 32;
constexpr std::size_t kLongestSceneName = 80;
constexpr std::size_t kMostSceneWarnings = 8;

std::string scene_name(const std::string& text) {
  return text.empty() ? "unnamed" : keep_start(printable(text), kLongestSceneName);
}

}  // namespace

void SceneTracker::begin(Timestamp time, const std::string& name) {
  std::string shown = scene_name(name);
  if (std::ranges::count(open_, shown, &Open::name) > 0) return warn(warning("scene_started_twice", shown));
  if (open_.size() == kMostOpenScenes) return warn(warning("too_many_open_scenes", kMostOpenScenes));

  const bool is_parent_counted = open_.empty() || open_.back().id;
  const SceneId id =
      is_parent_counted ? find_or_add(shown, open_.empty() ? SceneId{} : open_.back().id) : SceneId{};
  open_.push_back({std::move(shown), id, time});
  if (!id) return;
  Entry& entry = entries_[id.value];
  ++entry.scene.runs;
  entry.scene.is_open = entry.has_changed = true;
  if (!std::exchange(entry.is_in_frame, true)) begun_in_frame_.push_back(id);
  of_last_frame_.reset();
}

void SceneTracker::end(Timestamp time, const std::string& name) {
  const std::string shown = scene_name(name);
  const auto open = std::ranges::find(open_, shown, &Open::name);
  if (open == open_.end()) return warn(warning("scene_not_started", shown));
  if (open->id) {
    entries_[open->id.value].scene.is_open = false;
    entries_[open->id.value].has_changed = true;
  }
  runs_.add({shown, open->since, std::max(open->since, time)});
  open_.erase(open);
  of_last_frame_.reset();
}

std::vector<SceneRun> SceneTracker::open_runs() const {
  std::vector<SceneRun> runs(open_.size());
  std::ranges::transform(open_, runs.begin(),
                         [](const Open& open) { return SceneRun{open.name, open.since}; });
  return runs;
}

SceneTracker::Scenes SceneTracker::end_frame() {
  if (of_last_frame_) return of_last_frame_;
  std::vector<SceneId> scenes;
  for (const Open& open : open_) {
    if (open.id) scenes.push_back(open.id);
  }
  const std::size_t still_open = scenes.size();
  for (const SceneId id : std::exchange(begun_in_frame_, {})) {
    entries_[id.value].is_in_frame = false;
    if (!entries_[id.value].scene.is_open) scenes.push_back(id);
  }
  Scenes shared = std::make_shared<const std::vector<SceneId>>(std::move(scenes));
  if (shared->size() == still_open) of_last_frame_ = shared;
  return shared;
}

void SceneTracker::count(const Scenes& scenes, const ClassifiedFrame* frame, const FrameRules& rules) {
  for (const SceneId id : *scenes) {
    Entry& entry = entries_[id.value];
    entry.has_changed = true;
    if (entry.scene.parent && std::ranges::count(*scenes, entry.scene.parent) == 0)
      ++entry.totals.outside_parent;
    if (frame != nullptr) {
      entry.totals.add(*frame, rules);
    } else {
      ++entry.totals.unmeasured;
    }
  }
}

void SceneTracker::forget_frames() {
  for (Entry& entry : entries_) {
    entry.totals = {};
    entry.has_changed = true;
  }
}

std::vector<Warning> SceneTracker::publish(FrameRecord& record) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    Entry& entry = entries_[i];
    if (!std::exchange(entry.has_changed, false)) continue;
    Scene& scene = record.scenes.edit(i) = entry.scene;
    if (entry.totals.count() > 0) scene.totals = std::make_shared<const FrameTotals>(entry.totals);
  }
  const auto published = static_cast<std::ptrdiff_t>(std::exchange(published_warnings_, warnings_.size()));
  return {warnings_.begin() + published, warnings_.end()};
}

SceneId SceneTracker::find_or_add(const std::string& name, SceneId parent) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].scene.parent == parent && entries_[i].scene.name == name) return SceneId::at(i);
  }
  if (entries_.size() == kMostScenes) {
    warn(warning("too_many_scenes", kMostScenes));
    return {};
  }
  entries_.push_back({.scene = {.name = name, .parent = parent}});
  return SceneId::at(entries_.size() - 1);
}

void SceneTracker::warn(Warning mistake) {
  if (warnings_.size() > kMostSceneWarnings || std::ranges::count(warnings_, mistake) > 0) return;
  warnings_.push_back(warnings_.size() < kMostSceneWarnings ? std::move(mistake)
                                                            : warning("more_scene_mistakes"));
}

}  // namespace rsvp
