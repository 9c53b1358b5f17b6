#include "ui/keys.h"

#include <algorithm>
#include <array>

namespace rsvp::ui {
namespace {

constexpr bool kRepeats = true;
constexpr Key kControlQ{.code = letter('Q').code, .control = true};

constexpr auto kBindings = std::to_array<Binding>({
    {Command::SelectNext, letter('J'), {KeyCode::Down}, "Select", "next function", kRepeats},
    {Command::SelectPrevious, letter('K'), {KeyCode::Up}, "Select", "previous function", kRepeats},
    {Command::PageDown, {KeyCode::PageDown}, {}, "Select", "a page down", kRepeats},
    {Command::PageUp, {KeyCode::PageUp}, {}, "Select", "a page up", kRepeats},
    {Command::FollowTop, {KeyCode::Home}, {}, "Select", "follow the top function"},
    {Command::SelectLast, {KeyCode::End}, {}, "Select", "last function"},

    {Command::ToggleDirection, letter('M'), {}, "Inspect", "incoming or outgoing tree"},
    {Command::ToggleSource, letter('T'), {}, "Inspect", "tree or source"},
    {Command::Merge, letter('G'), {}, "Inspect", "merge into callers, as if inlined"},
    {Command::ClearMerges, letter('C'), {}, "Inspect", "undo all merges"},
    {Command::ToggleTraffic, letter('D'), {}, "Inspect", "I/O: disk or all traffic"},
    {Command::Save, letter('V'), {}, "Inspect", "save a text report"},

    {Command::Freeze, letter('F'), {}, "Sample", "freeze or unfreeze the view"},
    {Command::RaiseRate, letter('S'), {}, "Sample", "sample faster"},
    {Command::LowerRate, shifted('S'), {}, "Sample", "sample slower"},
    {Command::MoreSamples, letter('A'), {}, "Sample", "longer rolling window"},
    {Command::FewerSamples, shifted('A'), {}, "Sample", "shorter rolling window"},
    {Command::Reset, letter('R'), {}, "Sample", "discard the samples so far"},

    {Command::Enlarge, letter('U'), {}, "Window", "larger text"},
    {Command::Shrink, shifted('U'), {}, "Window", "smaller text"},
    {Command::ProfileSelf, letter('P'), {}, "Window", "profile this rsvp with another"},
    {Command::Help, {KeyCode::F1}, {}, "Window", "show or hide this help"},
    {Command::Back, {KeyCode::Escape}, {}, "Window", "close the help, or quit"},
    {Command::Quit, kControlQ, {}, "Window", "quit"},
});

std::string key_code_text(KeyCode code) {
  constexpr std::array kNames{"Esc", "F1", "↑", "↓", "PgUp", "PgDn", "Home", "End"};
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
