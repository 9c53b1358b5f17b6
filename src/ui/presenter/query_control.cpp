
#include <algorithm>
#include <array>
#include <map>

#include "analysis/wording/wording.h"
#include "ui/presenter/control.h"
#include "ui/toolkit/steps.h"

namespace rsvp::ui {

namespace {

constexpr const char* kWholeRecording = "a recording is shown whole: choose a time in it with ← and →";

constexpr auto kRollingSteps =
    std::to_array<std::size_t>({250, 500, 1'000, 2'000, 4'000, kDefaultRollingSamples, 16'000, 32'000, 64'000,
                                128'000, 256'000, 512'000});

Mode mode_after(const Snapshot& snapshot, Mode mode, bool forward) {
  constexpr int kModes = static_cast<int>(kMeasures.size());
  do {
    mode = static_cast<Mode>((static_cast<int>(mode) + (forward ? 1 : kModes - 1)) % kModes);
  } while (measure_of(mode).is_of_blocks && !snapshot.heap.watch.is_on());
  return mode;
}

Outcome merge_selected(const View& view, ViewState& state) {
  const FunctionId function = view.detail->function;
  if (!function) return {};
  const FunctionId caller = heaviest_caller(view.profile->profile, function);
  if (!caller) return notice((*view.profile->snapshot)[function].name + " has no caller to be merged into");
  state.query.merged.push_back(function);
  state.trees.cursor = {};
  if (state.selected) state.selected = caller;
  return {Renew::Profile};
}

// The function that most of another's samples go to under these merges. It may be that one itself.
FunctionId heaviest_owner(const ProfileView& view, FunctionId function, const Merges& merges) {
  const CallTree& tree = view.profile.tree;
  std::vector<FunctionId> owner(tree.nodes.size());
  std::map<FunctionId, std::int64_t> gains;
  for (std::size_t i = 1; i < tree.nodes.size(); ++i) {
    const CallNode& node = tree.nodes[i];
    const FunctionId above = owner[node.parent.value];
    owner[i] = merges.shows(node.function, above) ? node.function : above;
    if (node.function == function) gains[owner[i]] += node.total.weight;
  }
  const auto most = std::ranges::max_element(gains, {}, [](const auto& gain) { return gain.second; });
  return most == gains.end() ? function : most->first;
}

Outcome undo_merge(const View& view, ViewState& state) {
  Query& query = state.query;
  std::string name = "the libraries are";
  if (!query.merged.empty()) {
    if (state.selected) state.selected = query.merged.back();
    name = (*view.snapshot)[query.merged.back()].name + " is";
    query.merged.pop_back();
  } else if (!query.merged_names.empty()) {
    name = query.merged_names.back() + " is";
    query.merged_names.pop_back();
  } else if (!std::exchange(query.merges_libraries, false) && !std::exchange(query.only_own_code, false)) {
    return notice("nothing is merged");
  }
  return {Renew::Profile, name + " no longer merged"};
}

Outcome pin_baseline(const View& view, ViewState& state) {
  const ProfileView& profile = *view.profile;
  if (profile.profile.total == Tally{}) return notice("there are no samples to pin");
  const std::string label =
      "the profile pinned at " +
      duration_text(profile.query.until.value_or(profile.snapshot->now) - profile.snapshot->start);
  state.baseline =
      std::make_shared<const PinnedProfile>(PinnedProfile{label, *profile.snapshot, profile.query});
  return {Renew::Profile, "the list now shows each change since this moment, and " +
                              key_hint(Command::NextOrder) + " sorts by it"};
}

Outcome toggled(bool& setting) {
  setting = !setting;
  return {Renew::Profile};
}

}  // namespace

Reply control_query(const Input& input, const View& view, ViewState& state) {
  if (input.command() == nullptr) return std::nullopt;
  Query& query = state.query;
  switch (const Command command = *input.command()) {
    case Command::Merge:
      return merge_selected(view, state);
    case Command::UndoMerge:
      return undo_merge(view, state);
    case Command::MergeLibraries:
    case Command::OnlyOwnCode:
      toggled(command == Command::OnlyOwnCode ? query.only_own_code : query.merges_libraries);
      if (state.selected)
        state.selected =
            heaviest_owner(*view.profile, state.selected, Merges(*view.profile->snapshot, query));
      break;
    case Command::ClearMerges:
      query.merged.clear();
      query.merged_names.clear();
      query.merges_libraries = query.only_own_code = false;
      break;
    case Command::CollapseRecursion:
      return toggled(query.collapses_recursion);
    case Command::ToggleKernel:
      return toggled(query.with_kernel_frames);
    case Command::ToggleInterpreter:
      if (!view.snapshot->has_interpreter() && !query.with_interpreter_frames)
        return notice("no stack has Python frames");
      return toggled(query.with_interpreter_frames);
    case Command::PinBaseline:
      return pin_baseline(view, state);
    case Command::DropBaseline:
      if (!std::exchange(state.baseline, nullptr)) return notice("there is no baseline");
      break;
    case Command::MoreSamples:
    case Command::FewerSamples:
      if (!query.newest) return notice(kWholeRecording);
      query.newest = step_from(kRollingSteps, *query.newest, command == Command::MoreSamples);
      break;
    case Command::Reset:
      if (view.is_recording) return notice(kWholeRecording);
      if (view.exit) return notice("the target has exited, so these samples are all there will be");
      query.after = view.snapshot->now;
      break;
    case Command::NextMode:
    case Command::PreviousMode:
      query.mode = mode_after(*view.snapshot, query.mode, command == Command::NextMode);
      break;
    case Command::ToggleIdleThreads:
      if (!query.measure().has_waits) return notice("idle threads count only in wait and wall mode");
      return toggled(query.with_idle_threads);
    default:
      return std::nullopt;
  }
  return Outcome{Renew::Profile};
}

}  // namespace rsvp::ui
