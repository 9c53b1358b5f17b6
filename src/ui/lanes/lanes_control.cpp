#include <algorithm>

#include "analysis/wording/path_wording.h"
#include "ui/episodes/frame_picks.h"
#include "ui/lanes/slice_picks.h"
#include "ui/timeline/axis_moves.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

Outcome open_lanes(const View& view, ViewState& state) {
  state.focus = Focus::Page;
  if (state.page == Page::Timeline) {
    state.lanes.is_tall = !state.lanes.is_tall;
    return {};
  }
  state.page = Page::Timeline;
  state.lanes.is_tall = state.lanes.is_scrolled = false;
  if (const std::optional<TimeRange> time = selected_time(view)) {
    reveal_time(*time, view, state.timeline);
    state.lanes.thread = {};
  }
  return {Renew::All};
}

Outcome pan_by(double axes, const View& view, ViewState& state) {
  const TimeRange& axis = view.timeline->axis;
  const auto by = std::chrono::duration_cast<Duration>(axes * axis.length());
  return pan_axis({axis.after + by, axis.until + by}, view, state.timeline);
}

// A heading is passed over, unless its process is folded.
Outcome choose_lane(std::ptrdiff_t by, const View& view, ViewState& state) {
  const LanesView& lanes = *view.lanes;
  if (lanes.order.empty()) return {};
  std::size_t index = moved_row(lanes.chosen(state.lanes), by, lanes.order.size());
  if (!lanes.order[index].thread && !state.lanes.folded_processes.contains(lanes.order[index].process))
    index = by < 0 && index > 0 ? index - 1 : index + 1;
  const LaneEntry& entry = lanes.order[index];
  state.lanes.thread =
      entry.thread ? entry.thread
                   : (*std::ranges::find(lanes.snapshot().threads, entry.process, &Thread::process)).id;
  state.lanes.is_scrolled = false;
  return {Renew::Lanes};
}

void toggle_process(ProcessId process, LanesState& state) {
  if (state.folded_processes.erase(process) == 0) state.folded_processes.insert(process);
}

Outcome resize_lane(ThreadId thread, LanesState& state) {
  LaneSize& size = state.sizes[thread];
  size = size == LaneSize::Fitted     ? LaneSize::Unfolded
         : size == LaneSize::Unfolded ? LaneSize::Folded
                                      : LaneSize::Fitted;
  state.thread = thread;
  state.is_scrolled = false;
  return {Renew::Lanes};
}

Outcome pin_lane(ThreadId thread, LanesState& state) {
  if (std::erase(state.pinned, thread) == 0) state.pinned.push_back(thread);
  state.thread = thread;
  state.is_scrolled = false;
  return {Renew::Lanes};
}

Outcome change_chosen_lane(Command command, const View& view, ViewState& state) {
  const LanesView& lanes = *view.lanes;
  if (lanes.order.empty()) return notice("there is no lane");
  const LaneEntry& entry = lanes.order[lanes.chosen(state.lanes)];
  if (!entry.thread) {
    toggle_process(entry.process, state.lanes);
    return {Renew::Lanes};
  }
  if (command == Command::FoldLane) return resize_lane(entry.thread, state.lanes);
  if (command == Command::PinLane) return pin_lane(entry.thread, state.lanes);
  choose_lane(lanes.chosen(state.lanes) + 1 < lanes.order.size() ? 1 : -1, view, state);
  state.query.excluded_threads.push_back(entry.thread);
  state.lanes.deselect();
  return {Renew::Profile,
          thread_name(lanes.snapshot(), entry.thread) + " is hidden, until " + key_hint(Command::ShowHidden)};
}

Outcome point_at_span(const Pointed& pointed, const View& view, ViewState& state) {
  const TimeRange time{Timestamp(Duration(pointed.spot.id)), Timestamp(Duration(pointed.spot.extent))};
  if (pointed.gesture == Gesture::DoubleClick) {
    fit_axis(time, state.timeline);
    return {Renew::Axis};
  }
  if (static_cast<LaneSpot>(pointed.spot.kind) == LaneSpot::Transaction) {
    for (const FinishedTransaction& transaction : view.lanes->snapshot().detail->transactions) {
      if (TimeRange{transaction.span.begin, transaction.span.end} != time) continue;
      pick_transaction(transaction, view, state);
      return {Renew::All};
    }
  }
  return choose_range(view, state, time);
}

Outcome point_at_name(const Pointed& pointed, const View& view, ViewState& state) {
  const auto id = static_cast<std::size_t>(pointed.spot.id);
  if (pointed.gesture == Gesture::Wheel) {
    state.lanes.first_lane = moved_row(view.lanes->first, pointed.notches, view.lanes->order.size() + 1);
    state.lanes.is_scrolled = true;
  } else if (static_cast<LaneSpot>(pointed.spot.kind) == LaneSpot::Heading) {
    toggle_process(ProcessId::at(id), state.lanes);
  } else {
    return pointed.gesture == Gesture::RightClick ? pin_lane(ThreadId::at(id), state.lanes)
                                                  : resize_lane(ThreadId::at(id), state.lanes);
  }
  return {Renew::Lanes};
}

Outcome point_at_row(const Pointed& pointed, const View& view, ViewState& state) {
  const Duration span = view.timeline->axis.length();
  const Timestamp time = pointed_time(view, pointed.spot, pointed.x);
  if (pointed.gesture == Gesture::Drag && pointed.shift) {
    const Timestamp from = pointed_time(view, pointed.spot, pointed.from_x);
    return from == time ? Outcome{} : choose_range(view, state, {std::min(from, time), std::max(from, time)});
  }
  if (pointed.gesture == Gesture::Drag) {
    const Timestamp left = Timestamp(Duration(pointed.spot.id)) -
                           std::chrono::duration_cast<Duration>((pointed.x - pointed.from_x) * span);
    return pan_axis({left, left + span}, view, state.timeline);
  }
  if (pointed.gesture == Gesture::DragEnd) return {};
  if (pointed.gesture == Gesture::DoubleClick && state.lanes.slice) {
    fit_axis(state.lanes.slice->time, state.timeline);
    return {Renew::Axis};
  }
  const LaneView* lane = view.lanes->find(ThreadId::at(static_cast<std::size_t>(pointed.spot.extent)));
  const int row = kStateRow + pointed.spot.kind - static_cast<int>(LaneSpot::States);
  if (Reply reply = lane != nullptr && pointed.gesture == Gesture::Click
                        ? select_at(*lane, row, time, view, state)
                        : std::nullopt)
    return *reply;
  state.lanes.deselect();
  state.selected = {};
  return {Renew::Profile};
}

Outcome point_at_lanes(const Pointed& pointed, const View& view, ViewState& state) {
  if (pointed.gesture != Gesture::Wheel) state.focus = Focus::Page;
  switch (static_cast<LaneSpot>(std::min(pointed.spot.kind, static_cast<int>(LaneSpot::States)))) {
    case LaneSpot::Name:
    case LaneSpot::Heading:
      return point_at_name(pointed, view, state);
    case LaneSpot::Scene:
    case LaneSpot::Transaction:
      return point_at_span(pointed, view, state);
    case LaneSpot::History: {
      const TimeRange held = held_time(*view.snapshot);
      const Timestamp time = held.after + std::chrono::duration_cast<Duration>(pointed.x * held.length());
      return pan_axis(TimeRange{time, time}.widened(view.timeline->axis.length() / 2), view, state.timeline);
    }
    case LaneSpot::States:
      break;
  }
  return point_at_row(pointed, view, state);
}

// One thing at a time, and the page last. The controllers of the search and the steps undo their own.
Reply leave_lanes(const View& view, ViewState& state) {
  if (state.code.is_open()) {
    state.code.close();
    return Outcome{Renew::Detail};
  }
  if (!state.search.empty()) return std::nullopt;
  if (Reply reply = return_from_waker(view, state)) return reply;
  if (state.lanes.slice) {
    state.lanes.deselect();
    state.selected = {};
  } else if (state.query.scope.kind == Scope::Kind::Step) {
    return std::nullopt;
  } else if (is_scoped(state.query) || state.timeline.range) {
    state.query.scope = {};
    state.timeline.range.reset();
  } else {
    state.page = Page::Overview;
    state.timeline = {.traffic = state.timeline.traffic};
  }
  return Outcome{Renew::All};
}

Reply move_in_lanes(Command command, const View& view, ViewState& state) {
  constexpr double kPanShare = 1.0 / 3;
  const auto all = static_cast<std::ptrdiff_t>(view.lanes->order.size());
  switch (command) {
    case Command::SelectNext:
    case Command::SelectPrevious:
      if (Reply reply = select_vertically(command == Command::SelectNext, view, state)) return reply;
      return choose_lane(command == Command::SelectNext ? 1 : -1, view, state);
    case Command::PageDown:
    case Command::PageUp:
      return choose_lane(command == Command::PageDown ? 1 : -1, view, state);
    case Command::FollowTop:
    case Command::SelectLast:
      return choose_lane(command == Command::SelectLast ? all : -all, view, state);
    case Command::Left:
    case Command::Right:
      if (!state.lanes.slice) return std::nullopt;
      if (Reply reply = select_sideways(command == Command::Right, view, state)) return reply;
      return pan_by(command == Command::Right ? kPanShare : -kPanShare, view, state);
    case Command::FarLeft:
    case Command::FarRight:
      if (state.timeline.range && !state.lanes.slice) return std::nullopt;
      return pan_by(command == Command::FarRight ? kPanShare : -kPanShare, view, state);
    case Command::Enter:
      return go_to_waker(view, state);
    case Command::Return:
      return return_from_waker(view, state).value_or(Outcome{});
    case Command::Hide:
      return change_chosen_lane(command, view, state);
    case Command::Back:
      return leave_lanes(view, state);
    default:
      return std::nullopt;
  }
}

}  // namespace

Reply control_lanes(const Input& input, const View& view, ViewState& state) {
  if (input.is(Command::ShowTimeline)) return open_lanes(view, state);
  if (input.is(Command::GoToWaker)) return go_to_waker(view, state);
  if (input.is(Command::FoldLane) || input.is(Command::PinLane)) {
    return view.lanes ? change_chosen_lane(*input.command(), view, state)
                      : notice("open the timeline first, with " + key_hint(Command::ShowTimeline));
  }
  if (!view.lanes) return std::nullopt;
  if (const Pointed* pointed = input.at(Part::Lanes)) return point_at_lanes(*pointed, view, state);
  const Command* command = input.command();
  if (command == nullptr) return std::nullopt;
  // What these show needs the profile's place.
  if (*command == Command::ToggleSource || *command == Command::ToggleInstructions ||
      *command == Command::ToggleFlame || *command == Command::SwitchFocus)
    state.lanes.is_tall = false;
  if (*command == Command::NextStep || *command == Command::PreviousStep) state.lanes.is_scrolled = false;
  const bool leaves = *command == Command::Back && state.list_has_focus();
  return state.page_has_focus() || leaves ? move_in_lanes(*command, view, state) : std::nullopt;
}

}  // namespace rsvp::ui
