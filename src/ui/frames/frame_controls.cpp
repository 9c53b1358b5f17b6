#include "ui/frames/frame_controls.h"

#include <algorithm>
#include <utility>

#include "ui/toolkit/keys.h"

namespace rsvp::ui {
namespace {

constexpr const char* kNoMoreFrames = "the target has exited, so there are no more frames";

bool is_always_inlined(const Snapshot& snapshot, FunctionId function) {
  return std::ranges::none_of(snapshot.locations, [function](const Location& location) {
    return !location.frames.empty() && location.frames.front().function == function;
  });
}

}  // namespace

std::string toggle_frame_function(const ViewServices& services, const View& view, ViewState& state) {
  if (view.exit) return kNoMoreFrames;
  std::string& chosen = state.frame_function;
  if (!chosen.empty()) {
    services.choose_frame_function("");
    return std::exchange(chosen, "") + " no longer counts as the frame";
  }
  const FunctionId id = view.detail->function;
  if (!id) return "no function is selected";
  const Function& function = (*view.profile->snapshot)[id];
  if (function.unnamed || id < kFirstFunction)
    return function.name + " is not a named function, so its calls cannot be counted";
  if (is_always_inlined(*view.profile->snapshot, id)) {
    return function.name + " is inlined, so it has no calls to count: merge it with [" +
           key_text(binding_of(Command::Merge).key) + "], and take its caller";
  }
  chosen = function.name;
  services.choose_frame_function(chosen);
  return "each call of " + chosen + " now ends a frame";
}

std::string toggle_scene(const ViewServices& services, const View& view, ViewState& state) {
  if (view.exit) return kNoMoreFrames;
  std::string& open = state.open_scene;
  if (!open.empty()) {
    services.mark_scene(open, false);
    return std::exchange(open, "") + " has ended: [" + key_text(binding_of(Command::ShowFigures).key) +
           "] shows its figures";
  }
  open = "scene " + std::to_string(++state.scenes_started);
  services.mark_scene(open, true);
  return open + " has begun";
}

}  // namespace rsvp::ui
