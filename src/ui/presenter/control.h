#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "ui/presenter/view.h"
#include "ui/toolkit/input.h"

// The presenter offers each input to its controllers in turn, until one replies.
namespace rsvp::ui {

// Which parts of the view are stale. Each includes those before it. The screen is always redrawn.
enum class Renew : std::uint8_t {
  Nothing,
  Lanes,
  Axis,     // what is drawn along it, which of the later ones only All includes
  Detail,   // the trees, the code and the flame graph
  Profile,  // the query, the list and the pages
  All       // the graphs and the threads
};

struct Outcome {
  Renew renew = Renew::Nothing;
  std::string notice;
  std::string copied;  // for the clipboard
};

// Empty if the input is not the controller's.
using Reply = std::optional<Outcome>;

inline Outcome notice(std::string notice) {
  return {.notice = std::move(notice)};
}

// The controllers that keep no state. Each is defined in the folder of its feature.
Reply control_threads_page(const Input& input, const View& view, ViewState& state);
Reply control_processes_page(const Input& input, const View& view, ViewState& state);
Reply control_lanes(const Input& input, const View& view, ViewState& state);
Reply control_flame(const Input& input, const View& view, ViewState& state);
Reply control_timeline(const Input& input, const View& view, ViewState& state);
// Picks any frame, and orders and hides hitches.
Reply control_frame_picks(const Input& input, const View& view, ViewState& state);
// Which trees are shown, the moves within them, and the way back.
Reply control_trees(const Input& input, const View& view, ViewState& state);
// The selection, the search, and how the functions are listed.
Reply control_list(const Input& input, const View& view, ViewState& state);
// What the profile measures, over which samples, and what it is compared with.
Reply control_query(const Input& input, const View& view, ViewState& state);
// Copies the full name of the function that has the focus, or its heaviest stack.
Reply control_copying(const Input& input, const View& view);

// Hides warnings, and brings them back.
Reply control_warnings(const Input& input, ViewState& state);

// Work that may block on a disk. It runs on another thread, and returns a follow-up for the presenter's.
using BackgroundTask = std::function<std::function<void()>()>;
using BackgroundRunner = std::function<void(BackgroundTask)>;
// Like `run`, but it also calls `after` on the presenter's thread when a task has finished.
BackgroundRunner followed_by(BackgroundRunner run, std::function<void()> after);

// How many rows a movement key goes down, with `visible` rows to a page. None for other inputs.
std::optional<std::ptrdiff_t> rows_moved(const Input& input, std::size_t visible);
// `row + by`, clamped to a list of `count` rows, which must not be empty.
std::size_t moved_row(std::size_t row, std::ptrdiff_t by, std::size_t count);

}  // namespace rsvp::ui
