#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace rsvp::ui {

enum class Command : std::uint8_t {
  SelectNext,
  SelectPrevious,
  PageDown,
  PageUp,
  FollowTop,
  SelectLast,
  Left,
  Right,
  ExtendLeft,
  ExtendRight,
  FarLeft,
  FarRight,
  ExtendFarLeft,
  ExtendFarRight,
  SwitchFocus,
  Enter,
  Return,
  Search,
  NextMatch,
  PreviousMatch,
  NextOrder,
  GroupByModule,
  UndoMerge,
  MergeLibraries,
  ToggleBothTrees,
  CollapseRecursion,
  ToggleFlame,
  SourceLayout,
  ToggleInstructions,
  PinBaseline,
  DropBaseline,
  ToggleKernel,
  ToggleInterpreter,
  ShowThreads,
  ShowProcesses,
  Pause,
  SaveRecording,
  ToggleCompact,
  Maximise,
  CopyName,
  CopyStack,
  ToggleDirection,
  ToggleSource,
  Merge,
  ClearMerges,
  NextMode,
  PreviousMode,
  WatchHeap,
  ToggleIdleThreads,
  PickNext,
  PickPrevious,
  PickAllHitches,
  NextStep,
  PreviousStep,
  ToggleFrameFunction,
  ToggleScene,
  ShowOverview,
  ShowHitches,
  ShowTransactions,
  ShowFigures,
  ShowCrash,
  Freeze,
  RaiseRate,
  LowerRate,
  MoreSamples,
  FewerSamples,
  Reset,
  ToggleTraffic,
  Save,
  ProfileSelf,
  Enlarge,
  Shrink,
  DismissWarnings,
  RestoreWarnings,
  ShowTimeline,
  ZoomIn,
  ZoomOut,
  FitSelection,
  GoToWaker,
  FoldLane,
  PinLane,
  Hide,
  ShowHidden,
  NextFrame,
  PreviousFrame,
  SortHitches,
  TogglePerFrame,
  TightenBudget,
  LoosenBudget,
  DropBudget,
  OnlyOwnCode,
  SaveHtml,
  ListCommands,
  Help,
  Back,
  Quit,
};

// A printable key is its upper-case character. The others lie beyond Unicode.
enum class KeyCode : char32_t {
  None = 0,
  Escape = 0x110000,
  F1,
  Up,
  Down,
  PageUp,
  PageDown,
  Home,
  End,
  Space,
  Left,
  Right,
  Tab,
  Enter,
  Backspace,
  F10,
  F11,
  Delete,
  F7,
  F8,
  F9
};

struct Key {
  KeyCode code = KeyCode::None;
  bool shift = false;
  bool control = false;

  bool operator==(const Key&) const = default;
};

constexpr Key letter(char upper_case) {
  return {static_cast<KeyCode>(upper_case)};
}

constexpr Key shifted(char upper_case) {
  return {.code = letter(upper_case).code, .shift = true};
}

constexpr Key controlled(char upper_case) {
  return {.code = letter(upper_case).code, .control = true};
}

// Whether a text event follows.
constexpr bool makes_text(Key key) {
  return !key.control && (key.code < KeyCode::Escape || key.code == KeyCode::Space);
}

struct Binding {
  Command command;
  Key key;  // the one that hints show
  Key alternative;
  std::string_view group;
  std::string_view title;
  std::string_view pair = {};  // the help has this one line for it and for the next, which is its opposite
};

// The one table behind the bindings, the hints, the help and the list of commands, in their order.
std::span<const Binding> bindings();

// The keys that a newcomer needs first.
std::span<const Command> first_commands();

// What a key does in one panel, instead of its usual meaning. Only the help reads these.
struct LocalMeaning {
  std::string_view place;
  Command command;
  std::optional<Command> opposite;
  std::string_view help;
};

std::span<const LocalMeaning> local_meanings();

const Binding& binding_of(Command command);
std::optional<Command> command_for(Key key, bool is_repeat = false);

// J, K, the page keys, Home, End and ←/→ with any modifier: they act where the focus is.
constexpr bool is_movement(Command command) {
  return command <= Command::ExtendFarRight;
}

// "F", "Shift+S", "Ctrl+Q", "PgDn".
std::string key_text(Key key);
// The command's key in brackets: "[F]".
std::string key_hint(Command command);

}  // namespace rsvp::ui
