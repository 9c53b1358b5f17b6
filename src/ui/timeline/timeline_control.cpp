#include <algorithm>
#include <array>

#include "ui/episodes/frame_picks.h"
#include "ui/episodes/navigation.h"
#include "ui/presenter/control.h"
#include "ui/timeline/axis_moves.h"
#include "ui/timeline/spikes.h"
#include "ui/timeline/time_axis.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

constexpr int kLargeSteps = 10;
constexpr int kDragStopsPerStep = 5;

struct CursorKey {
  Command command;
  int steps;
  bool extends;
};

constexpr auto kCursorKeys = std::to_array<CursorKey>({
    {Command::Left, -1, false},
    {Command::Right, 1, false},
    {Command::FarLeft, -kLargeSteps, false},
    {Command::FarRight, kLargeSteps, false},
    {Command::ExtendLeft, -1, true},
    {Command::ExtendRight, 1, true},
    {Command::ExtendFarLeft, -kLargeSteps, true},
    {Command::ExtendFarRight, kLargeSteps, true},
});

constexpr std::array kPickCommands{Command::PickNext,    Command::PickPrevious,     Command::PickAllHitches,
                                   Command::ShowHitches, Command::ShowTransactions, Command::ShowCrash,
                                   Command::Back};

// held_time(), widened to whole steps.
TimeRange cursor_bounds(const Snapshot& snapshot, Duration step) {
  const TimeRange held = held_time(snapshot);
  return {step_at(snapshot, held.after + Duration(1), step).after, step_at(snapshot, held.until, step).until};
}

TimeRange first_cursor(const View& view, int steps) {
  const Snapshot& snapshot = *view.snapshot;
  const TimelineView& timeline = *view.timeline;
  const Duration step = timeline.step();
  if (timeline.pick) return step_at(snapshot, timeline.pick->middle(), step);
  if (steps > 0 && view.is_recording) return step_at(snapshot, timeline.axis.after + Duration(1), step);
  return step_at(snapshot, timeline.axis.until + std::min(steps, -1) * step + Duration(1), step);
}

Outcome move_cursor(const CursorKey& key, const View& view, ViewState& state) {
  TimelineState& timeline = state.timeline;
  const Duration step = view.timeline->step();
  const Duration by = key.steps * step;
  const TimeRange bounds = cursor_bounds(*view.snapshot, step);
  TimeRange range = timeline.range.value_or(first_cursor(view, key.extends ? -1 : key.steps));
  if (key.extends) {
    if (range.length() <= step || !timeline.spike.empty()) timeline.grows_earlier = key.steps < 0;
    const Duration least = std::min(step, range.length());
    if (timeline.grows_earlier) {
      range.after = std::min(std::max(range.after + by, bounds.after), range.until - least);
    } else {
      range.until = std::max(std::min(range.until + by, bounds.until), range.after + least);
    }
  } else if (timeline.range) {
    range = {range.after + by, range.until + by};
  }
  range = moved_into(range, bounds);
  range.after = std::max(range.after, bounds.after);

  Outcome outcome = choose_range(view, state, range);
  const Timestamp head = timeline.grows_earlier ? range.after : range.until;
  hold_axis(
      view,
      axis_showing(view.timeline->axis, key.extends ? TimeRange{head, head} : range, view.snapshot->now),
      timeline);
  return outcome;
}

// As among hitches, the first is the latest, and the next is the one before it.
Reply go_to_spike(bool earlier, const View& view, ViewState& state) {
  const std::optional<TimeRange>& from = state.timeline.range;
  const bool has_rows = state.page != Page::Overview && !takes_focus(state.page);
  if (has_rows || (!from && !view.snapshot->frames.hitches.empty())) return std::nullopt;
  std::vector<Spike> spikes = find_spikes(*view.snapshot, state.timeline.traffic);
  if (earlier || !from) std::ranges::reverse(spikes);
  // A cursor that was put on a spike goes to that one first.
  const bool is_on_spike = !state.timeline.spike.empty();
  const auto next = std::ranges::find_if(spikes, [&](const Spike& spike) {
    if (!from || (!is_on_spike && spike.time.overlaps(*from))) return true;
    return earlier ? spike.time.after < from->after : spike.time.after > from->after;
  });
  if (next == spikes.end()) {
    if (!from) return std::nullopt;
    return notice(std::string("the history has no ") + (earlier ? "earlier" : "later") +
                  " spike of memory or I/O");
  }
  Outcome outcome = choose_range(view, state, next->time, next->words);
  hold_axis(view, axis_showing(view.timeline->axis, next->time, view.snapshot->now), state.timeline);
  state.selected = {};
  return outcome;
}

Outcome point_at_time(const Pointed& pointed, const View& view, ViewState& state) {
  const Snapshot& snapshot = *view.snapshot;
  const TimeRange& axis = view.timeline->axis;
  const Duration step = view.timeline->step();
  const Timestamp time = pointed_time(view, pointed.spot, pointed.x);
  const auto plot = static_cast<AxisSpot>(pointed.spot.kind);
  switch (pointed.gesture) {
    case Gesture::Click:
      if (plot == AxisSpot::Frames &&
          pick_frame_at(time, axis.length() / std::max<std::int64_t>(1, pointed.spot.extent), view, state))
        return {Renew::All};
      return choose_range(view, state, step_at(snapshot, time, step));
    case Gesture::Drag: {
      // The axis may have moved on since the button went down.
      const Timestamp head = pointed_time(view, {.id = axis.after.time_since_epoch().count()}, pointed.x);
      const TimeRange from =
          step_at(snapshot, pointed_time(view, pointed.spot, pointed.from_x), step / kDragStopsPerStep);
      const TimeRange to = step_at(snapshot, head, step / kDragStopsPerStep);
      const TimeRange range{std::min(from.after, to.after), std::max(from.until, to.until)};
      state.timeline.grows_earlier = to.after < from.after;
      return range == state.timeline.range ? Outcome{} : choose_range(view, state, range);
    }
    case Gesture::DragEnd:
      if (plot != AxisSpot::Ruler || !state.timeline.range) break;
      fit_axis(*state.timeline.range, state.timeline);
      return {Renew::Axis};
    case Gesture::Wheel: {
      if (!pointed.shift) return zoom_axis(pointed.notches, time, view, state.timeline);
      const Duration by = kLargeSteps * pointed.notches * step;
      return pan_axis({axis.after + by, axis.until + by}, view, state.timeline);
    }
    case Gesture::RightClick:
      state.timeline = {.traffic = state.timeline.traffic};
      return {Renew::All};
    case Gesture::DoubleClick:
      break;
  }
  return {};
}

// A pick takes the place of a range, and the axis goes to it.
Reply follow_pick(const Input& input, const View& view, ViewState& state) {
  const Scope before = state.query.scope;
  Reply reply = control_pages(input, view, state);
  if (!reply || (state.query.scope == before && state.page != Page::Crash)) return reply;
  follow_new_pick(view, state);
  reply->renew = Renew::All;
  return reply;
}

// Without a selection in sight, a live axis goes on following the present.
Outcome zoom_on_selection(int scales, const View& view, TimelineState& timeline) {
  const TimeRange& axis = view.timeline->axis;
  const std::optional<TimeRange> time = selected_time(view);
  if (time && time->overlaps(axis))
    return zoom_axis(scales,
                     TimeRange{std::max(time->after, axis.after), std::min(time->until, axis.until)}.middle(),
                     view, timeline);
  return zoom_axis(scales, view.timeline->ends_now && !view.exit ? axis.until : axis.middle(), view,
                   timeline);
}

Reply command_timeline(Command command, const View& view, ViewState& state) {
  TimelineState& timeline = state.timeline;
  switch (command) {
    case Command::ToggleTraffic:
      timeline.traffic = next_traffic(timeline.traffic);
      state.is_traffic_chosen = true;
      return Outcome{Renew::All};
    case Command::PickNext:
    case Command::PickPrevious:
      return go_to_spike(command == Command::PickNext, view, state);
    case Command::MoreSamples:
    case Command::FewerSamples:
      // Where the rolling window does not apply, its key sizes the axis.
      if (!timeline.range) return std::nullopt;
      return zoom_on_selection(command == Command::MoreSamples ? 1 : -1, view, timeline);
    case Command::ZoomIn:
    case Command::ZoomOut:
      return zoom_on_selection(command == Command::ZoomOut ? 1 : -1, view, timeline);
    case Command::FitSelection:
      if (const std::optional<TimeRange> time = selected_time(view)) {
        fit_axis(*time, timeline);
        return Outcome{Renew::Axis};
      }
      timeline.span = view.timeline->widest;
      timeline.axis_until.reset();
      return Outcome{Renew::Axis};
    case Command::Reset: {
      Reply reply = control_query(command, view, state);
      if (!reply || reply->renew == Renew::Nothing) return reply;
      state.lanes.deselect();
      break;
    }
    case Command::Back:
      if (timeline.is_default() || is_scoped(state.query) || state.page != Page::Overview ||
          !state.search.empty())
        return std::nullopt;
      break;
    default:
      return std::nullopt;
  }
  timeline = {.traffic = timeline.traffic};
  return Outcome{Renew::All};
}

}  // namespace

Reply control_timeline(const Input& input, const View& view, ViewState& state) {
  if (const Pointed* pointed = input.at(Part::Timeline)) return point_at_time(*pointed, view, state);
  if (input.at(Part::Page) != nullptr) return follow_pick(input, view, state);
  const Command* command = input.command();
  if (command == nullptr) return std::nullopt;
  if (const auto* key = std::ranges::find(kCursorKeys, *command, &CursorKey::command);
      key != kCursorKeys.end()) {
    const bool is_plain = *command == Command::Left || *command == Command::Right;
    if (is_plain && !state.list_has_focus() && !state.page_has_focus()) return std::nullopt;
    return move_cursor(*key, view, state);
  }
  if (Reply reply = command_timeline(*command, view, state)) return reply;
  const bool may_pick =
      std::ranges::count(kPickCommands, *command) > 0 && (*command != Command::Back || state.search.empty());
  return may_pick ? follow_pick(input, view, state) : std::nullopt;
}

}  // namespace rsvp::ui
