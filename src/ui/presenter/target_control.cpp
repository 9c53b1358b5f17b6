#include "ui/presenter/target_control.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "ui/toolkit/steps.h"

namespace rsvp::ui {

namespace {

constexpr std::uint64_t kTicksToConfirmRate = 20;

// Primes, so that sampling does not fall in step with periodic work.
constexpr auto kRateSteps =
    std::to_array<unsigned>({kMinRateHz, 11, 47, 97, 251, 499, kDefaultRateHz, 1999, 4001, 9973, kMaxRateHz});

constexpr std::array kLiveCommands{
    Command::Freeze,     Command::Pause, Command::RaiseRate, Command::LowerRate, Command::ToggleFrameFunction,
    Command::ToggleScene};

constexpr const char* kNoMoreFrames = "the target has exited, so there are no more frames";

bool is_always_inlined(const Snapshot& snapshot, FunctionId function) {
  return std::ranges::none_of(snapshot.locations, [function](const Location& location) {
    return !location.frames.empty() && location.frames.front().function == function;
  });
}

// This and toggle_scene() return the notice for the user.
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
    return function.name + " is inlined, so it has no calls to count: merge it with " +
           key_hint(Command::Merge) + ", and take its caller";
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
    return std::exchange(open, "") + " has ended: " + key_hint(Command::ShowFigures) + " shows its figures";
  }
  open = "scene " + std::to_string(++state.scenes_started);
  services.mark_scene(open, true);
  return open + " has begun";
}

Outcome refuse_on_pipe(const std::string& option) {
  return notice("this view only reads a pipe: give " + option + " to the rsvp that records");
}

// The probes slow the target, so only this key starts them, and not the one that steps through the measures.
Outcome show_heap(const ViewServices& services, const View& view, ViewState& state) {
  const HeapWatch& watch = view.snapshot->heap.watch;
  if (!watch.is_on()) {
    if (view.is_recording) return notice("this recording has no heap: record with --mode heap");
    if (view.exit) return notice("the target has exited: run it again with --mode heap");
    if (!services.watch_heap) return refuse_on_pipe("--mode heap");
    services.watch_heap();
  }
  Query& query = state.query;
  const bool was_reset = std::exchange(query.after, std::nullopt).has_value();
  query.mode = query.mode == Mode::Heap && !was_reset ? Mode::Allocations : Mode::Heap;
  return {Renew::Profile};
}

}  // namespace

Reply TargetControl::control(const Input& input, const View& view, ViewState& state, std::uint64_t ticks) {
  if (input.command() != nullptr && *input.command() == Command::WatchHeap)
    return show_heap(services_, view, state);
  if (input.command() == nullptr || std::ranges::count(kLiveCommands, *input.command()) == 0)
    return std::nullopt;
  const Command command = *input.command();
  if (view.is_recording)
    return notice("this is a recording, and " + key_hint(command) + " needs a live target");
  switch (command) {
    case Command::Freeze:
      // A target that has died in the pause cannot be resumed.
      state.paused = state.paused && !view.exit;
      return set_still(!state.frozen, false, state);
    case Command::Pause:
      if (view.exit) return notice("the target has exited, so there is nothing to pause");
      if (!services_.pause_target) return notice("this target cannot be paused");
      return set_still(!state.paused, !state.paused, state);
    case Command::ToggleFrameFunction:
      if (!services_.choose_frame_function) return refuse_on_pipe("--frame-function");
      return notice(toggle_frame_function(services_, view, state));
    case Command::ToggleScene:
      return notice(toggle_scene(services_, view, state));
    default:
      return step_rate(command == Command::RaiseRate, view, ticks);
  }
}

Outcome TargetControl::set_still(bool frozen, bool paused, ViewState& state) const {
  try {
    if (paused != state.paused) services_.pause_target(paused);
  } catch (const Error& failure) {
    return notice(failure.what());
  }
  state.frozen = frozen;
  state.paused = paused;
  return {Renew::All};
}

Outcome TargetControl::step_rate(bool up, const View& view, std::uint64_t ticks) {
  if (view.exit) return notice("the target has exited, so there is nothing to sample");
  if (!services_.set_rate) return refuse_on_pipe("--rate");
  // The sampler takes a moment to confirm a rate, and a quick second key must step on from the first.
  const unsigned from = ticks < asked_rate_until_ ? asked_rate_hz_ : view.sampling.rate_hz;
  asked_rate_hz_ = step_from(kRateSteps, from, up);
  asked_rate_until_ = ticks + kTicksToConfirmRate;
  if (asked_rate_hz_ != from) services_.set_rate(asked_rate_hz_);
  return {};
}

}  // namespace rsvp::ui
