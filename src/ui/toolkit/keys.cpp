#include "ui/toolkit/keys.h"

#include <algorithm>
#include <array>

namespace rsvp::ui {
namespace {

constexpr bool kWith = true;
constexpr bool kWithout = false;

constexpr auto kBindings = std::to_array<Binding>({
    {Command::SelectNext, letter('J'), {KeyCode::Down}, "Move", "move down", "down, up"},
    {Command::SelectPrevious, letter('K'), {KeyCode::Up}, "Move", "move up"},
    {Command::PageDown, {KeyCode::PageDown}, {}, "Move", "a page down", "a page down, up"},
    {Command::PageUp, {KeyCode::PageUp}, {}, "Move", "a page up"},
    {Command::FollowTop,
     {KeyCode::Home},
     {},
     "Move",
     "follow the top row",
     "follow the top row; the last row"},
    {Command::SelectLast, {KeyCode::End}, {}, "Move", "go to the last row"},
    {Command::SwitchFocus, {KeyCode::Tab}, {}, "Move", "focus the list or the right panel"},
    {Command::Enter, {KeyCode::Enter}, {}, "Move", "enter the tree; go to a function"},
    {Command::Return, {KeyCode::Backspace}, {}, "Move", "go back from where Enter led"},
    {Command::Left, {KeyCode::Left}, {}, "Move", "move the time cursor back", "move the time cursor"},
    {Command::Right, {KeyCode::Right}, {}, "Move", "move the time cursor on"},
    {Command::ExtendLeft,
     {KeyCode::Left, kWith},
     {},
     "Move",
     "extend the range of time back",
     "widen it to a range of time"},
    {Command::ExtendRight, {KeyCode::Right, kWith}, {}, "Move", "extend the range of time on"},
    {Command::FarLeft,
     {KeyCode::Left, kWithout, kWith},
     {},
     "Move",
     "move the cursor far back",
     "move the cursor in large steps"},
    {Command::FarRight, {KeyCode::Right, kWithout, kWith}, {}, "Move", "move the cursor far on"},
    {Command::ExtendFarLeft,
     {KeyCode::Left, kWith, kWith},
     {},
     "Move",
     "extend the range far back",
     "widen the range in large steps"},
    {Command::ExtendFarRight, {KeyCode::Right, kWith, kWith}, {}, "Move", "extend the range far on"},
    {Command::Search, letter('/'), controlled('F'), "List", "search functions and modules"},
    {Command::NextMatch, controlled('N'), {}, "List", "the next match"},
    {Command::PreviousMatch, {letter('N').code, kWith, kWith}, {}, "List", "the previous match"},
    {Command::NextOrder, letter('O'), {}, "List", "order by own, total or change"},
    {Command::GroupByModule, letter('L'), {}, "List", "group by module"},
    {Command::OnlyOwnCode, controlled('Y'), {}, "List", "only my code, or all code"},
    {Command::Merge,
     letter('G'),
     {},
     "List",
     "merge the function into its callers",
     "merge into callers; undo one"},
    {Command::UndoMerge, shifted('G'), {}, "List", "undo the last merge"},
    {Command::MergeLibraries, controlled('G'), {}, "List", "merge all libraries into callers"},
    {Command::ClearMerges, letter('C'), {}, "List", "undo all merges"},
    {Command::PinBaseline,
     letter('B'),
     {},
     "List",
     "pin a baseline to compare with",
     "pin, drop a baseline to compare"},
    {Command::DropBaseline, shifted('B'), {}, "List", "drop the baseline"},
    {Command::CopyName, controlled('C'), {}, "List", "copy the name"},
    {Command::CopyStack, {letter('C').code, kWith, kWith}, {}, "List", "copy the stack"},
    {Command::ToggleDirection, letter('M'), {}, "Inspect", "show callers, or callees"},
    {Command::ToggleBothTrees, shifted('M'), {}, "Inspect", "callers and callees together"},
    {Command::CollapseRecursion, letter('Q'), {}, "Inspect", "collapse recursion"},
    {Command::ToggleFlame, letter('Y'), {}, "Inspect", "flame graph"},
    {Command::ToggleSource,
     letter('T'),
     {},
     "Inspect",
     "source lines, or the call tree",
     "tree or source; source layout"},
    {Command::SourceLayout, shifted('T'), {}, "Inspect", "change the layout of the source"},
    {Command::ToggleInstructions, letter('I'), {}, "Inspect", "instructions"},
    {Command::NextMode,
     letter('W'),
     {},
     "Inspect",
     "measure CPU, waits or page faults",
     "CPU time, waits or page faults"},
    {Command::PreviousMode, shifted('W'), {}, "Inspect", "the previous measure"},
    {Command::WatchHeap, shifted('H'), {}, "Inspect", "the heap; again: allocations"},
    {Command::ToggleKernel, controlled('K'), {}, "Inspect", "kernel frames"},
    {Command::ToggleInterpreter, shifted('I'), {}, "Inspect", "Python's own frames"},
    {Command::ToggleIdleThreads, letter('Z'), {}, "Inspect", "show or hide idle threads' waits"},
    {Command::ToggleTraffic, letter('D'), {}, "Inspect", "I/O: disk, network or all"},
    {Command::ShowTimeline, letter('8'), {}, "Timeline", "the timeline; again: taller"},
    {Command::ZoomIn, letter('+'), letter('='), "Timeline", "zoom in on time", "zoom in, out"},
    {Command::ZoomOut, letter('-'), {}, "Timeline", "zoom out of time"},
    {Command::FitSelection, letter('0'), {}, "Timeline", "zoom to fit the selection, or all"},
    {Command::GoToWaker, controlled('E'), {}, "Timeline", "go from a wait to its waker"},
    {Command::FoldLane, controlled('U'), {}, "Timeline", "unfold, fold or reset the lane"},
    {Command::PinLane, controlled('T'), {}, "Timeline", "pin the lane to the top"},
    {Command::Hide, {KeyCode::Delete}, {}, "Timeline", "hide the lane, or a hitch's cause"},
    {Command::ShowHidden, {KeyCode::Delete, kWith}, {}, "Timeline", "show hidden lanes and causes"},
    {Command::Freeze, letter('F'), {}, "Sample", "freeze or unfreeze the view"},
    {Command::Pause, shifted('F'), {}, "Sample", "freeze, and pause the target too"},
    {Command::RaiseRate, letter('S'), {}, "Sample", "sample faster", "sample faster, slower"},
    {Command::LowerRate, shifted('S'), {}, "Sample", "sample slower"},
    {Command::MoreSamples,
     letter('A'),
     {},
     "Sample",
     "show more recent samples",
     "show more, fewer recent samples"},
    {Command::FewerSamples, shifted('A'), {}, "Sample", "show fewer recent samples"},
    {Command::Reset, letter('R'), {}, "Sample", "discard the samples so far"},
    {Command::Save, letter('V'), {}, "Sample", "save a text report", "save a text report; a recording"},
    {Command::SaveRecording, shifted('V'), {}, "Sample", "save a recording"},
    {Command::SaveHtml, controlled('S'), {}, "Sample", "save an HTML report"},
    {Command::PickNext,
     letter('N'),
     {},
     "Frames",
     "the next hitch, and its cause",
     "next, previous hitch or list row"},
    {Command::PickPrevious, shifted('N'), {}, "Frames", "the previous hitch"},
    {Command::NextFrame, letter('.'), {}, "Frames", "pick the next frame", "next, previous frame"},
    {Command::PreviousFrame, letter(','), {}, "Frames", "pick the previous frame"},
    {Command::PickAllHitches, letter('H'), {}, "Frames", "only the hitches, or everything"},
    {Command::SortHitches, shifted('O'), {}, "Frames", "sort hitches by length or time"},
    {Command::NextStep,
     letter('E'),
     {},
     "Frames",
     "the next step of the critical path",
     "next, previous step of the path"},
    {Command::PreviousStep, shifted('E'), {}, "Frames", "the previous step of the path"},
    {Command::TogglePerFrame, letter('9'), {}, "Frames", "milliseconds per frame in the list"},
    {Command::TightenBudget,
     {KeyCode::F8},
     {},
     "Frames",
     "frame budget: expect more fps",
     "frame budget: more, fewer fps"},
    {Command::LoosenBudget, {KeyCode::F7}, {}, "Frames", "frame budget: expect fewer fps"},
    {Command::DropBudget, {KeyCode::F9}, {}, "Frames", "frame budget: follow the pace"},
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
    {Command::Enlarge, letter('U'), {}, "Window", "larger text", "larger, smaller text"},
    {Command::Shrink, shifted('U'), {}, "Window", "smaller text"},
    {Command::ToggleCompact, {KeyCode::F10}, {}, "Window", "one column, or two"},
    {Command::Maximise, {KeyCode::F11}, {}, "Window", "maximise or restore"},
    {Command::ProfileSelf, letter('P'), {}, "Window", "profile this rsvp with another"},
    {Command::ListCommands, controlled('P'), {}, "Window", "find any command by its name"},
    {Command::Help, {KeyCode::F1}, {}, "Window", "show or hide the help"},
    {Command::Back, {KeyCode::Escape}, {}, "Window", "go back; at the start, quit"},
    {Command::Quit, controlled('Q'), {}, "Window", "quit at once"},
});

constexpr std::array kFirstCommands{Command::PickNext, Command::ShowTimeline, Command::ToggleSource,
                                    Command::Search, Command::ListCommands};

// While their key is held. So does movement, but for Home and End.
constexpr std::array kRepeatingCommands{Command::NextMatch,    Command::PreviousMatch, Command::PickNext,
                                        Command::PickPrevious, Command::NextStep,      Command::PreviousStep,
                                        Command::NextFrame,    Command::PreviousFrame, Command::ZoomIn,
                                        Command::ZoomOut};

bool repeats(Command command) {
  return (is_movement(command) && command != Command::FollowTop && command != Command::SelectLast) ||
         std::ranges::count(kRepeatingCommands, command) > 0;
}

constexpr auto kLocalMeanings = std::to_array<LocalMeaning>({
    {"In a tree or code", Command::Left, Command::Right, "fold, unfold; scroll sideways"},
    {"In a tree or code", Command::FarLeft, Command::FarRight, "previous, next line with samples"},
    {"In a tree or code", Command::Enter, {}, "to the callee, or along a jump"},

    {"In the flame graph", Command::Left, Command::Right, "the neighbouring call"},
    {"In the flame graph", Command::Enter, Command::Return, "zoom in, out"},
    {"In the flame graph", Command::ToggleDirection, {}, "top-down or bottom-up"},

    {"In the timeline", Command::SelectNext, Command::SelectPrevious, "the slice below, above"},
    {"In the timeline", Command::Left, Command::Right, "the slice before, after"},
    {"In the timeline", Command::PageDown, Command::PageUp, "the next, previous lane"},
    {"In the timeline", Command::FarLeft, Command::FarRight, "pan"},
    {"In the timeline", Command::Enter, Command::Return, "to the waker, and back"},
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
  constexpr std::array kNames{"Esc", "F1",    "↑",   "↓",  "PgUp", "PgDn",  "Home",
                              "End", "Space", "←",   "→",  "Tab",  "Enter", "Backspace",
                              "F10", "F11",   "Del", "F7", "F8",   "F9"};
  if (code < KeyCode::Escape) return {static_cast<char>(code)};
  return kNames.at(static_cast<std::size_t>(code) - static_cast<std::size_t>(KeyCode::Escape));
}

}  // namespace

std::span<const Binding> bindings() {
  return kBindings;
}

std::span<const Command> first_commands() {
  return kFirstCommands;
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
    if (is_bound && (repeats(binding.command) || !is_repeat)) return binding.command;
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
