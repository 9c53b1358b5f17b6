#include "ui/keys.h"

#include <algorithm>
#include <array>

namespace rsvp::ui {
namespace {

constexpr bool kRepeats = true;
constexpr Key kControlQ{.code = letter('Q').code, .control = true};

constexpr auto kBindings = std::to_array<Binding>({
    {Command::SelectNext, letter('J'), {KeyCode::Down}, "Select", "next, previous function", kRepeats},
    {Command::SelectPrevious, letter('K'), {KeyCode::Up}, "Select", "", kRepeats},
    {Command::PageDown, {KeyCode::PageDown}, {}, "Select", "a page down, up", kRepeats},
    {Command::PageUp, {KeyCode::PageUp}, {}, "Select", "", kRepeats},
    {Command::FollowTop, {KeyCode::Home}, {}, "Select", "follow the top function"},
    {Command::SelectLast, {KeyCode::End}, {}, "Select", "last function"},

    {Command::ToggleDirection, letter('M'), {}, "Inspect", "incoming or outgoing tree"},
    {Command::ToggleSource, letter('T'), {}, "Inspect", "tree or source"},
    {Command::Merge, letter('G'), {}, "Inspect", "merge into callers, as if inlined"},
    {Command::ClearMerges, letter('C'), {}, "Inspect", "undo all merges"},
    {Command::NextMode, letter('W'), {}, "Inspect", "measure cpu, wait or wall time"},
    {Command::PreviousMode, shifted('W'), {}, "Inspect", ""},
    {Command::ToggleIdleThreads, letter('Z'), {}, "Inspect", "show or hide idle threads' waits"},
    {Command::ToggleTraffic, letter('D'), {}, "Inspect", "I/O: disk or all traffic"},
    {Command::Save, letter('V'), {}, "Inspect", "save a text report"},

    {Command::Freeze, letter('F'), {}, "Sample", "freeze or unfreeze the view"},
    {Command::RaiseRate, letter('S'), {}, "Sample", "sample faster, slower"},
    {Command::LowerRate, shifted('S'), {}, "Sample", ""},
    {Command::MoreSamples, letter('A'), {}, "Sample", "longer, shorter rolling window"},
    {Command::FewerSamples, shifted('A'), {}, "Sample", ""},
    {Command::Reset, letter('R'), {}, "Sample", "discard the samples so far"},

    {Command::PickNext, letter('N'), {}, "Frames", "next, previous hitch or list row", kRepeats},
    {Command::PickPrevious, shifted('N'), {}, "Frames", "", kRepeats},
    {Command::PickAllHitches, letter('H'), {}, "Frames", "all hitches, or everything"},
    {Command::NextStep, letter('E'), {}, "Frames", "next, previous step of the path", kRepeats},
    {Command::PreviousStep, shifted('E'), {}, "Frames", "", kRepeats},
    {Command::ToggleFrameFunction, letter('X'), {}, "Frames", "count this function as the frame"},
    {Command::ToggleScene, {KeyCode::Space}, {}, "Frames", "start or stop a scene"},

    {Command::ShowOverview, letter('1'), {}, "Show", "memory, I/O and threads"},
    {Command::ShowHitches, letter('2'), {}, "Show", "hitches and their paths"},
    {Command::ShowTransactions, letter('3'), {}, "Show", "transactions; again: next kind"},
    {Command::ShowFigures, letter('4'), {}, "Show", "frame figures and scenes"},
    {Command::ShowCrash, letter('5'), {}, "Show", "the crash"},

    {Command::Enlarge, letter('U'), {}, "Window", "larger, smaller text"},
    {Command::Shrink, shifted('U'), {}, "Window", ""},
    {Command::ProfileSelf, letter('P'), {}, "Window", "profile this rsvp with another"},
    {Command::Help, {KeyCode::F1}, {}, "Window", "show or hide this help"},
    {Command::Back, {KeyCode::Escape}, {}, "Window", "go back; at the start, quit"},
    {Command::Quit, kControlQ, {}, "Window", "quit at once"},
});

std::string key_code_text(KeyCode code) {
  constexpr std::array kNames{"Esc", "F1", "↑", "↓", "PgUp", "PgDn", "Home", "End", "Space"};
  if (code < KeyCode::Escape) return {static_cast<char>(code)};
  return kNames.at(static_cast<std::size_t>(code) - static_cast<std::size_t>(KeyCode::Escape));
}

}  // namespace

std::span<const Binding> bindings() {
  return kBindings;
}

const Binding& binding_of(Command command) {
  return *std::ranges::find(kBindings, command, &Binding::command);
}

std::optional<Command> command_for(Key key, bool is_repeat) {
  if (key.code == KeyCode::None) return std::nullopt;
  for (const Binding& binding : kBindings) {
    const bool is_bound = binding.key == key || binding.alternative == key;
    if (is_bound && (binding.repeats || !is_repeat)) return binding.command;
  }
  // Shift means nothing to a key that has no quantity to lower.
  return key.shift ? command_for({.code = key.code, .control = key.control}, is_repeat) : std::nullopt;
}

std::string key_text(Key key) {
  return std::string(key.control ? "Ctrl+" : "") + (key.shift ? "Shift+" : "") + key_code_text(key.code);
}

}  // namespace rsvp::ui
