#include "ui/timeline/axis_moves.h"

#include <algorithm>

#include "analysis/segments/segment_source.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {

void hold_axis(const View& view, const TimeRange& axis, TimelineState& timeline) {
  const Timestamp present =
      view.state.page == Page::Timeline ? known_until(*view.snapshot) : view.snapshot->now;
  timeline.axis_until = axis.until < present ? std::optional(axis.until) : std::nullopt;
}

Outcome choose_range(const View& view, ViewState& state, const TimeRange& range, std::string spike) {
  state.timeline.range = range;
  state.timeline.spike = std::move(spike);
  state.query.scope = {};
  state.lanes.deselect();
  if (!takes_focus(state.page)) state.page = Page::Overview;
  hold_axis(view, view.timeline->axis, state.timeline);
  return {Renew::All};
}

Outcome zoom_axis(int scales, Timestamp around, const View& view, TimelineState& timeline) {
  const TimelineView& seen = *view.timeline;
  Duration span = seen.axis.length();
  for (int i = 0; i < std::abs(scales); ++i) span = std::min(span_after(span, scales > 0), seen.widest);
  if (span == seen.axis.length())
    return scales > 0 ? notice("the graphs already show the whole history") : Outcome{};
  timeline.span = span;
  const double to_the_right =
      std::clamp(to_seconds(seen.axis.until - around) / to_seconds(seen.axis.length()), 0.0, 1.0);
  const Timestamp until = around + std::chrono::duration_cast<Duration>(to_the_right * span);
  hold_axis(view, {until, until}, timeline);
  return {Renew::Axis};
}

Outcome pan_axis(const TimeRange& to, const View& view, TimelineState& timeline) {
  hold_axis(view, moved_into(to, held_time(*view.snapshot)), timeline);
  return {Renew::Axis};
}

void fit_axis(const TimeRange& time, TimelineState& timeline) {
  timeline.span = std::max(time.length() * 5 / 4, kLeastAxisSpan);
  timeline.axis_until = time.middle() + *timeline.span / 2;
}

void reveal_time(const TimeRange& time, const View& view, TimelineState& timeline) {
  constexpr int kLeastShareOfAxis = 16;
  const TimeRange& axis = view.timeline->axis;
  if (time.length() > axis.length() * 9 / 10 || time.length() < axis.length() / kLeastShareOfAxis)
    return fit_axis(time, timeline);
  timeline.span = axis.length();
  timeline.axis_until = axis.holds(time) ? axis.until : axis_showing(axis, time, view.snapshot->now).until;
}

Timestamp pointed_time(const View& view, const Spot& spot, double share) {
  const TimeRange held = held_time(*view.snapshot);
  const Timestamp time = Timestamp(Duration(spot.id)) +
                         std::chrono::duration_cast<Duration>(share * view.timeline->axis.length());
  return std::clamp(time, held.after, held.until);
}

}  // namespace rsvp::ui
