#include "ui/lanes/slice_picks.h"

#include <algorithm>

#include "analysis/summary/call_place.h"
#include "analysis/wording/path_wording.h"
#include "ui/timeline/axis_moves.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

// For a wait, the function that made the blocking call.
FunctionId function_of(const Snapshot& snapshot, const CallPath& path) {
  if (path.empty()) return {};
  if (path.back() && path.back() != kRunnableFunction) return path.back();
  const auto caller = std::find_if(path.rbegin() + 1, path.rend(),
                                   [&](FunctionId function) { return !is_system_code(snapshot, function); });
  return caller == path.rend() ? FunctionId{} : *caller;
}

Outcome select(LaneSlice slice, const View& view, ViewState& state) {
  state.selected = function_of(*view.snapshot, slice.path);
  state.list.selected_key.clear();
  state.focus = Focus::Page;
  state.lanes.thread = slice.thread;
  state.lanes.is_scrolled = false;
  // A live axis would carry it away.
  const TimeRange& axis = view.timeline->axis;
  state.timeline.span = axis.length();
  state.timeline.axis_until =
      axis.overlaps(slice.time) ? axis.until : axis_showing(axis, slice.time, view.snapshot->now).until;
  state.lanes.slice = std::move(slice);
  return {Renew::All};
}

// A mixed slice stands for its longest call near `time`.
Outcome select_call(const LaneView& lane, const CallSlice& slice, Timestamp time, const View& view,
                    ViewState& state) {
  const LanesView& lanes = *view.lanes;
  const std::span<const FunctionId> calls = lane.chart->path_of(slice);
  const CallPath path(calls.begin(), calls.end());
  time = std::clamp(time, slice.time.after, slice.time.until);
  const TimeRange near{std::max(slice.time.after, time - 2 * lanes.grain),
                       std::min(slice.time.until, time + 2 * lanes.grain)};
  const std::optional<TimeRange> whole =
      find_call(*lanes.source, view.profile->profile.merges, lane.thread, path, near);
  state.lanes.trail.clear();
  return select({{lane.thread, whole.value_or(slice.is_mixed ? near : slice.time)}, path}, view, state);
}

// Where in time the keys go on from.
Timestamp time_in_hand(const View& view) {
  const TimeRange& axis = view.timeline->axis;
  const TimeRange time = selected_time(view).value_or(axis);
  return time.overlaps(axis)
             ? TimeRange{std::max(time.after, axis.after), std::min(time.until, axis.until)}.middle()
             : axis.middle();
}

const CallSlice* widest_in(const LaneView& lane, int row, const TimeRange& range) {
  const CallSlice* widest = nullptr;
  for (const CallSlice& slice : lane.slices) {
    if (static_cast<int>(slice.row) == row &&
        slice.time.overlap_with(range) > (widest != nullptr ? widest->time.overlap_with(range) : Duration{}))
      widest = &slice;
  }
  return widest;
}

std::string end_of_wait_text(const Snapshot& snapshot, const EndedWait& wait) {
  if (!wait.is_over) return "nothing has ended that wait";
  if (const std::string waker = waker_text(snapshot, wait.waker, wait.state.kind); !waker.empty())
    return "that wait was ended by " + waker +
           (wait.waker.kind == Waker::Kind::Interrupt ? "" : ", which is not profiled");
  return snapshot.waits.tracing.knows_wakers ? "what ended that wait is not known"
                                             : "what ended that wait is not known: only root sees wakers";
}

}  // namespace

const CallSlice* slice_at(const LaneView& lane, int row, Timestamp time, Duration grain) {
  return widest_in(lane, row, TimeRange{time, time}.widened(grain / 2 + Duration(1)));
}

std::optional<TimeRange> stretch_at(const LanesView& lanes, const LaneView& lane, Timestamp time) {
  if (time <= lane.life.after || time > lane.life.until) return std::nullopt;
  const Timeline& timeline = lanes.source->timelines().of(lane.thread);
  const auto index = timeline.index_before(time);
  if (!index)
    return TimeRange{lane.life.after,
                     timeline.entries.empty() ? lane.life.until : timeline.entries.front().time};
  return TimeRange{timeline.entries[*index].time, std::min(timeline.end_of(*index), lane.life.until)};
}

Reply select_at(const LaneView& lane, int row, Timestamp time, const View& view, ViewState& state) {
  if (row != kStateRow) {
    const CallSlice* slice = slice_at(lane, row, time, view.lanes->grain);
    return slice != nullptr ? Reply(select_call(lane, *slice, time, view, state)) : std::nullopt;
  }
  const std::optional<TimeRange> stretch = stretch_at(*view.lanes, lane, time);
  if (!stretch) return std::nullopt;
  state.lanes.trail.clear();
  return select({{lane.thread, *stretch}}, view, state);
}

Reply select_vertically(bool down, const View& view, ViewState& state) {
  const LanesView& lanes = *view.lanes;
  if (lanes.order.empty()) return std::nullopt;
  const LaneView* lane = lanes.find(lanes.order[lanes.chosen(state.lanes)].thread);
  if (lane == nullptr) return std::nullopt;
  const Timestamp time = time_in_hand(view);
  const std::optional<LaneSlice>& slice = state.lanes.slice;
  const bool is_in_lane = slice && slice->thread == lane->thread;
  const int row = !is_in_lane ? (down ? 0 : lane->rows - 1) : lanes.selected_row + (down ? 1 : -1);
  if (row == kStateRow || (!is_in_lane && lane->rows == 0))
    return select_at(*lane, kStateRow, time, view, state);

  const TimeRange& axis = view.timeline->axis;
  const TimeRange within = selected_time(view).value_or(axis);
  const CallSlice* next = widest_in(*lane, row, within.overlaps(axis) ? within : axis);
  if (next == nullptr) return std::nullopt;
  const bool has_time = next->time.after < time && time <= next->time.until;
  return select_call(
      *lane, *next,
      has_time ? time
               : TimeRange{std::max(next->time.after, within.after), std::min(next->time.until, within.until)}
                     .middle(),
      view, state);
}

Reply select_sideways(bool later, const View& view, ViewState& state) {
  const LaneSlice from = *state.lanes.slice;
  const LaneView* lane = view.lanes->find(from.thread);
  if (lane == nullptr) return std::nullopt;
  const int row = view.lanes->selected_row;
  const Timestamp edge = later ? from.time.until + Duration(1) : from.time.after;
  if (row == kStateRow) return select_at(*lane, row, edge, view, state);

  const CallSlice* next = nullptr;
  for (const CallSlice& slice : lane->slices) {
    const Timestamp middle = slice.time.middle();
    if (static_cast<int>(slice.row) == row &&
        (later ? next == nullptr && middle > from.time.until : middle < from.time.after))
      next = &slice;
  }
  return next != nullptr
             ? Reply(select_call(*lane, *next, edge + (later ? 2 : -2) * view.lanes->grain, view, state))
             : std::nullopt;
}

Outcome go_to_waker(const View& view, ViewState& state) {
  const std::optional<TimeRange> time = selected_time(view);
  const std::optional<PathView>& path = view.page->path;
  ThreadId thread = state.lanes.slice ? state.lanes.slice->thread : state.lanes.thread;
  if (!state.lanes.slice && path) {
    const Scope& scope = state.query.scope;
    thread = scope.kind == Scope::Kind::Step && scope.step < path->episode->path.size()
                 ? path->episode->path[scope.step].thread
                 : path->episode->thread;
  }
  if (!thread && view.lanes && !view.lanes->order.empty())
    thread = view.lanes->order[view.lanes->chosen(state.lanes)].thread;
  if (!time || !thread) return notice("select a wait, a call or a frame first");

  const SegmentSource source(view.snapshot_of(*time));
  const std::optional<EndedWait> wait = main_wait_in(source, thread, *time);
  if (!wait)
    return notice("no wait of " + thread_name(source.snapshot(), thread) +
                  " is known in or before that time");
  if (!wait->waker.thread) return notice(end_of_wait_text(source.snapshot(), *wait));

  state.page = Page::Timeline;
  state.lanes.trail.push_back(state.lanes.slice);
  if (const ProcessRecord* process = source.snapshot().find_process_of(wait->waker.thread))
    state.lanes.folded_processes.erase(process->id);
  Outcome outcome =
      select({{wait->waker.thread, wait->waker_time}, {}, ThreadTime{thread, wait->time}}, view, state);
  if (!view.lanes || !view.timeline->axis.holds(wait->waker_time))
    reveal_time(wait->waker_time, view, state.timeline);
  return outcome;
}

Reply return_from_waker(const View& view, ViewState& state) {
  auto& trail = state.lanes.trail;
  if (trail.empty()) return std::nullopt;
  const std::optional<LaneSlice> earlier = std::move(trail.back());
  trail.pop_back();
  if (earlier) return select(*earlier, view, state);
  state.lanes.deselect();
  state.lanes.thread = {};
  return Outcome{Renew::All};
}

}  // namespace rsvp::ui
