#include "capture/markers/marked_scenes.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr std::size_t kMaxOpenMarkedScenes = 256;
constexpr std::size_t kMaxClosedMarkedScenes = 1024;

}  // namespace

void MarkedScenes::start_sending(Timestamp time) {
  is_sending_ = true;
  for (const Open& scene : open_) send(time, SceneBegan{scene.name});
}

void MarkedScenes::begin(const Mark& mark) {
  send(mark.time, SceneBegan{mark.name});
  if (find(mark.name) != open_.end()) return;
  // The newest are the likeliest to be ended.
  if (open_.size() == kMaxOpenMarkedScenes) {
    send(mark.time, SceneEnded{open_.front().name});
    open_.erase(open_.begin());
    note_unseen_marks();
  }
  open_.push_back({mark.name, mark.ring});
}

void MarkedScenes::end(const Mark& mark) {
  const auto scene = find(mark.name);
  if (scene != open_.end() || saw_all_ || known_closed_.contains(mark.name))
    send(mark.time, SceneEnded{mark.name});
  if (scene != open_.end()) open_.erase(scene);
  if (!saw_all_ && known_closed_.size() < kMaxClosedMarkedScenes) known_closed_.insert(mark.name);
}

void MarkedScenes::bridge_gap(const Mark& gap) {
  note_unseen_marks();
  const auto has_ended = [&](const Open& scene) {
    return scene.ring == gap.ring && std::ranges::count(gap.open_scenes, scene.name) == 0;
  };
  std::for_each(open_.rbegin(), open_.rend(), [&](const Open& scene) {
    if (has_ended(scene)) send(gap.time, SceneEnded{scene.name});
  });
  std::erase_if(open_, has_ended);
  for (const std::string& name : gap.open_scenes) {
    if (find(name) == open_.end()) begin({.time = gap.time, .ring = gap.ring, .name = name});
  }
}

void MarkedScenes::note_unseen_marks() {
  saw_all_ = false;
  known_closed_.clear();
}

void MarkedScenes::end_all(Timestamp time) {
  for (; !open_.empty(); open_.pop_back()) send(time, SceneEnded{open_.back().name});
}

std::vector<MarkedScenes::Open>::iterator MarkedScenes::find(const std::string& name) {
  return std::ranges::find(open_, name, &Open::name);
}

void MarkedScenes::send(Timestamp time, EventKinds::Variant event) {
  if (is_sending_) events_.add(time, std::move(event));
}

}  // namespace rsvp
