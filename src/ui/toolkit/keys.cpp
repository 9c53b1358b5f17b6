#include "ui/toolkit/keys.h"

#include <algorithm>
#include <array>

namespace rsvp::ui {
namespace {

constexpr bool kRepeats = true;
constexpr bool kWith = true;
constexpr bool kWithout = false;

constexpr auto kBindings = std::to_array<Binding>({
    {Command::SelectNext, letter('J'), {KeyCode::Down}, "Move", "down, up", kRepeats},
    {Command::SelectPrevious, letter('K'), {KeyCode::Up}, "Move", "", kRepeats},
    {Command::PageDown, {KeyCode::PageDown}, {}, "Move", "a page down, up", kRepeats},
    {Command::PageUp, {KeyCode::PageUp}, {}, "Move", "", kRepeats},
    {Command::FollowTop, {KeyCode::Home}, {}, "Move", "follow the top row; the last row"},
    {Command::SelectLast, {KeyCode::End}, {}, "Move", ""},
    {Command::SwitchFocus, {KeyCode::Tab}, {}, "Move", "focus the list or the right panel"},
    {Command::Enter, {KeyCode::Enter}, {}, "Move", "enter the tree; go to a function"},
    {Command::Return, {KeyCode::Backspace}, {}, "Move", "go back from where Enter led"},
    {Command::Left, {KeyCode::Left}, {}, "Move", "move the time cursor", kRepeats},
    {Command::Right, {KeyCode::Right}, {}, "Move", "", kRepeats},
    {Command::ExtendLeft, {KeyCode::Left, kWith}, {}, "Move", "widen it to a range of time", kRepeats},
    {Command::ExtendRight, {KeyCode::Right, kWith}, {}, "Move", "", kRepeats},
    {Command::FarLeft,
     {KeyCode::Left, kWithout, kWith},
     {},
     "Move",
     "move the cursor in large steps",
     kRepeats},
    {Command::FarRight, {KeyCode::Right, kWithout, kWith}, {}, "Move", "", kRepeats},
    {Command::ExtendFarLeft,
     {KeyCode::Left, kWith, kWith},
     {},
     "Move",
     "widen the range in large steps",
     kRepeats},
    {Command::ExtendFarRight, {KeyCode::Right, kWith, kWith}, {}, "Move", "", kRepeats},

    {Command::Search, letter('/'), controlled('F'), "List", "search functions and modules"},
    {Command::NextMatch, controlled('N'), {}, "List", "the next match", kRepeats},
    {Command::PreviousMatch, {letter('N').code, kWith, kWith}, {}, "List", "the previous match", kRepeats},
    {Command::NextOrder, letter('O'), {}, "List", "order by own, total or change"},
    {Command::GroupByModule, letter('L'), {}, "List", "group by module"},
    {Command::Merge, letter('G'), {}, "List", "merge into callers; undo one"},
    {Command::UndoMerge, shifted('G'), {}, "List", ""},
    {Command::MergeLibraries, controlled('G'), {}, "List", "merge all libraries into callers"},
    {Command::ClearMerges, letter('C'), {}, "List", "undo all merges"},
    {Command::PinBaseline, letter('B'), {}, "List", "pin, drop a baseline to compare"},
    {Command::DropBaseline, shifted('B'), {}, "List", ""},
    {Command::CopyName, controlled('C'), {}, "List", "copy the name"},
    {Command::CopyStack, {letter('C').code, kWith, kWith}, {}, "List", "copy the stack"},

    {Command::ToggleDirection, letter('M'), {}, "Inspect", "show callers, or callees"},
    {Command::ToggleBothTrees, shifted('M'), {}, "Inspect", "callers and callees together"},
    {Command::CollapseRecursion, letter('Q'), {}, "Inspect", "collapse recursion"},
    {Command::ToggleFlame, letter('Y'), {}, "Inspect", "flame graph"},
    {Command::ToggleSource, letter('T'), {}, "Inspect", "tree or source; source layout"},
    {Command::SourceLayout, shifted('T'), {}, "Inspect", ""},
    {Command::ToggleInstructions, letter('I'), {}, "Inspect", "instructions"},
    {Command::NextMode, letter('W'), {}, "Inspect", "CPU time, waits or page faults"},
    {Command::PreviousMode, shifted('W'), {}, "Inspect", ""},
    {Command::ToggleKernel, controlled('K'), {}, "Inspect", "kernel frames"},
    {Command::ToggleIdleThreads, letter('Z'), {}, "Inspect", "show or hide idle threads' waits"},
    {Command::ToggleTraffic, letter('D'), {}, "Inspect", "I/O: disk, network or all"},

    {Command::Freeze, letter('F'), {}, "Sample", "freeze or unfreeze the view"},
    {Command::Pause, shifted('F'), {}, "Sample", "freeze, and pause the target too"},
    {Command::RaiseRate, letter('S'), {}, "Sample", "sample faster, slower"},
    {Command::LowerRate, shifted('S'), {}, "Sample", ""},
    {Command::MoreSamples, letter('A'), {}, "Sample", "show more, fewer recent samples"},
    {Command::FewerSamples, shifted('A'), {}, "Sample", ""},
    {Command::Reset, letter('R'), {}, "Sample", "discard the samples so far"},
    {Command::Save, letter('V'), {}, "Sample", "save a text report; a recording"},
    {Command::SaveRecording, shifted('V'), {}, "Sample", ""},

    {Command::PickNext, letter('N'), {}, "Frames", "next, previous hitch or list row", kRepeats},
    {Command::PickPrevious, shifted('N'), {}, "Frames", "", kRepeats},
    {Command::PickAllHitches, letter('H'), {}, "Frames", "only the hitches, or everything"},
    {Command::NextStep, letter('E'), {}, "Frames", "next, previous step of the path", kRepeats},
    {Command::PreviousStep, shifted('E'), {}, "Frames", "", kRepeats},
    {Command::ToggleFrameFunction, letter('X'), {}, "Frames", "count this function as the frame"},
    {Command::ToggleScene, {KeyCode::Space}, {}, "Frames", "start or stop a scene"},

    {Command::ShowOverview, letter('1'), {}, "Show", "memory, I/O and threads"},
    {Command::ShowHitches, letter('2'), {}, "Show", "hitches and their paths"},
    {Command::ShowTransactions, letter('3'), {}, "Show", "transactions; again: next kind"},
    {Command::ShowFigures, letter('4'), {}, "Show", "frame figures and scenes"},
    {Command::ShowCrash, letter('5'), {}, "Show", "the crash"},
    {Command::ShowThreads, letter('6'), {}, "Show", "all threads, to filter by"},
    {Command::ShowProcesses, letter('7'), {}, "Show", "all processes, to filter by"},
    {Command::DismissWarnings, controlled('X'), {}, "Show", "hide the warnings on the screen"},
    {Command::RestoreWarnings, controlled('R'), {}, "Show", "bring hidden warnings back"},

    {Command::Enlarge, letter('U'), {}, "Window", "larger, smaller text"},
    {Command::Shrink, shifted('U'), {}, "Window", ""},
    {Command::ToggleCompact, {KeyCode::F10}, {}, "Window", "one column, or two"},
    {Command::Maximise, {KeyCode::F11}, {}, "Window", "maximise or restore"},
    {Command::ProfileSelf, letter('P'), {}, "Window", "profile this rsvp with another"},
    {Command::Help, {KeyCode::F1}, {}, "Window", "show or hide this help"},
    {Command::Back, {KeyCode::Escape}, {}, "Window", "go back; at the start, quit"},
    {Command::Quit, controlled('Q'), {}, "Window", "quit at once"},
});

constexpr auto kLocalMeanings = std::to_array<LocalMeaning>({
    {"In a tree or code", Command::Left, Command::Right, "fold, unfold; scroll sideways"},
    {"In a tree or code", Command::FarLeft, Command::FarRight, "previous, next line with samples"},
    {"In a tree or code", Command::Enter, {}, "to the callee, or along a jump"},

    {"In the flame graph", Command::Left, Command::Right, "the neighbouring call"},
    {"In the flame graph", Command::Enter, Command::Return, "zoom in, out"},
    {"In the flame graph", Command::ToggleDirection, {}, "top-down or bottom-up"},

    {"With a time cursor", Command::PickNext, Command::PickPrevious, "earlier, later memory or I/O spike"},
    {"With a time cursor", Command::MoreSamples, Command::FewerSamples, "zoom the time axis out, in"},

    {"On the page of threads", Command::ToggleScene, {}, "leave it out, or include it"},
    {"On the page of threads", Command::Enter, {}, "look at it alone"},
    {"On the page of threads", Command::Return, {}, "all threads again"},

    {"On the page of processes", Command::Left, Command::Right, "fold, unfold a group"},
    {"On the page of processes", Command::ToggleScene, {}, "leave it out, or include it"},
    {"On the page of processes", Command::Enter, Command::Return, "look at it alone; at all again"},
});

std::string key_code_text(KeyCode code) {
  constexpr std::array kNames{"Esc",   "F1", "↑", "↓",   "PgUp",  "PgDn",      "Home", "End",
                              "Space", "←",  "→", "Tab", "Enter", "Backspace", "F10",  "F11"};
  if (code < KeyCode::Escape) return {static_cast<char>(code)};
  return kNames.at(static_cast<std::size_t>(code) - static_cast<std::size_t>(KeyCode::Escape));
}

}  // namespace

std::span<const Binding> bindings() {
  return kBindings;
}

std::span<const LocalMeaning> local_meanings() {
  return kLocalMeanings;
}

const Binding& binding_of(Command command) {
  return kBindings.at(std::ranges::find(kBindings, command, &Binding::command) - kBindings.begin());
}

std::optional<Command> command_for(Key key, bool is_repeat) {
  if (key.code == KeyCode::None) return std::nullopt;
  for (const Binding& binding : kBindings) {
    const bool is_bound = binding.key == key || binding.alternative == key;
    if (is_bound && (binding.repeats || !is_repeat)) return binding.command;
  }
  // Shift is ignored where it has no binding of its own.
  return key.shift ? command_for({.code = key.code, .control = key.control}, is_repeat) : std::nullopt;
}

std::string key_text(Key key) {
  return std::string(key.control ? "Ctrl+" : "") + (key.shift ? "Shift+" : "") + key_code_text(key.code);
}

std::string key_hint(Command command) {
  return "[" + key_text(binding_of(command).key) + "]";
}

}  // namespace rsvp::ui
