#include "ui/lanes/lanes_panel.h"

#include <algorithm>
#include <map>

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "ui/lanes/lane_shapes.h"
#include "ui/lanes/lane_words.h"
#include "ui/lanes/tracks.h"
#include "ui/timeline/timeline_view.h"
#include "ui/toolkit/parts.h"
#include "ui/toolkit/state_shapes.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastRowsBelowLanes = 9;

Spot lane_spot(LaneSpot kind, std::int64_t id = 0) {
  return {Part::Lanes, static_cast<int>(kind), id};
}

// The whole history as a bar, with its hitches and the place of the axis.
void draw_history_bar(Canvas& canvas, const Box& bar, const View& view) {
  const TimeRange held = held_time(*view.snapshot);
  if (bar.height == 0 || held.length() <= Duration{}) return;
  const auto place_of = [&](const TimeRange& time, int least) {
    const auto x_of = [&](Timestamp at) {
      return static_cast<int>(std::clamp(to_seconds(at - held.after) / to_seconds(held.length()), 0.0, 1.0) *
                              bar.width);
    };
    const int left = std::min(x_of(time.after), bar.width - least);
    return Box{bar.x + left, bar.y, std::max(least, x_of(time.until) - left), bar.height};
  };
  const int pen = canvas.hairline();
  canvas.draggable(bar, lane_spot(LaneSpot::History));
  canvas.fill(bar.inset(0, 2 * pen), theme::kGrid);
  for (const Hitch& hitch : view.snapshot->frames.hitches) {
    if (hitch.episode->end > held.after)
      canvas.fill(place_of({hitch.episode->begin, hitch.episode->end}, 2 * pen).inset(0, 2 * pen),
                  drop_colour(hitch.dropped, view.snapshot->frames.rules));
  }
  const Box shown = place_of(view.timeline->axis, canvas.gap());
  canvas.fill(shown, theme::kAccent.faded(60));
  draw_outline(canvas, shown, pen, theme::kAccent.faded(200));
}

// Draws the lanes that are in sight, and what leads from one to another.
class LaneRows {
 public:
  LaneRows(Canvas& canvas, const Box& plot, const View& view)
      : canvas_(canvas), plot_(plot), view_(view), lanes_(*view.lanes), axis_(plot, view) {}

  void draw_lanes(Box box, int name_width) {
    for (std::size_t i = 0;
         i < lanes_.lanes.size() && box.height >= lane_height(canvas_, lanes_.lanes[i].rows); ++i) {
      const LaneView& lane = lanes_.lanes[i];
      Box place = box.take_top(lane_height(canvas_, lane.rows));
      canvas_.fill(Box(place).take_top(canvas_.hairline()), theme::kRule);
      const bool is_chosen =
          lanes_.first + i == lanes_.chosen(view_.state.lanes) && view_.state.page_has_focus();
      if (!lane.thread) {
        draw_heading(place, lane, is_chosen);
        continue;
      }
      draw_name(place.take_left(name_width), lane, is_chosen);
      place.take_top(canvas_.gap());
      places_[lane.thread] = place;
      draw_lane(canvas_, place, axis_, lanes_, lane);
      for (int row = kStateRow; row < lane.rows; ++row)
        declare_row(lane_row(canvas_, place, lane, row), lane, row);
    }
    if (lanes_.order.empty())
      canvas_.write(take_row(canvas_, box), label("No chosen thread is known at this time."));
  }

  // A line along the top of each step's lane, and an arrow where it changes lanes.
  void draw_path(const Episode& episode) const {
    const int pen = canvas_.hairline();
    int free_from = plot_.x + 1;
    for (std::size_t i = 0; i < episode.path.size(); ++i) {
      const PathStep& step = episode.path[i];
      const auto place = places_.find(step.thread);
      if (place == places_.end()) continue;
      const Box line = part_of_track({plot_.x, line_y(place->second), plot_.width, 2 * pen}, axis_,
                                     {step.begin, step.end}, 0);
      // Pieces that alternated with those of other threads have only a rough place.
      const bool is_rough =
          step.pieces > 1 &&
          ((i > 0 && episode.path[i - 1].thread != step.thread && episode.path[i - 1].pieces > 1) ||
           (i + 1 < episode.path.size() && episode.path[i + 1].thread != step.thread &&
            episode.path[i + 1].pieces > 1));
      if (is_rough || step.is_mixture) {
        draw_stripes(canvas_, line, theme::kBright);
      } else {
        canvas_.fill(line, theme::kBright);
      }
      if (canvas_.in_terminal)
        canvas_.fill({line.x, place->second.y, line.width, canvas_.row()}, theme::kBright.faded(70),
                     Role::Marked);
      if (i == 0 || line.x < free_from) continue;
      if (draw_arrow(step.begin, episode.path[i - 1].thread, step.thread,
                     {theme::kBright, step.link_is_inferred, step.link != PathStep::Link::Awaited}))
        free_from = line.x + canvas_.gap();
    }
  }

  void draw_selection(const LaneSlice& slice) const {
    const int pen = canvas_.hairline();
    const auto outline = [&](ThreadId thread, int row, const TimeRange& time, Colour colour) {
      const auto place = places_.find(thread);
      if (place == places_.end()) return;
      const Box box = part_of_track(lane_row(canvas_, place->second, *lanes_.find(thread), row), axis_, time,
                                    canvas_.gap());
      if (box.width == 0) return;
      if (canvas_.in_terminal) return canvas_.fill(box, colour, Role::Selected);
      draw_outline(canvas_, box.inset(-pen, -pen), 2 * pen, colour);
    };
    if (slice.woken) outline(slice.woken->thread, kStateRow, slice.woken->time, theme::kWaiting);
    outline(slice.thread, lanes_.selected_row, slice.time, theme::kAccent);
    if (const auto& wait = lanes_.wait)
      draw_arrow(wait->woken_at, wait->waker.thread, wait->thread, {theme::kAccent, wait->is_inferred});
  }

  const std::optional<LaneWords>& pointed() const { return pointed_; }

 private:
  int line_y(const Box& place) const {
    return canvas_.in_terminal ? place.y + canvas_.row() / 2 : place.y - 3 * canvas_.hairline();
  }

  bool draw_arrow(Timestamp time, ThreadId from, ThreadId to, const Stroke& stroke) const {
    const auto source = places_.find(from);
    const auto target = places_.find(to);
    const TimeRange& axis = view_.timeline->axis;
    if (source == places_.end() || target == places_.end() || from == to || time < axis.after ||
        time > axis.until)
      return false;
    draw_link(canvas_, axis_.x_of(time), line_y(source->second), line_y(target->second), stroke);
    return true;
  }

  void draw_heading(const Box& place, const LaneView& lane, bool is_chosen) const {
    canvas_.fill(place, is_chosen ? theme::kSelection : theme::kStrip,
                 is_chosen ? Role::Selected : Role::Strip);
    canvas_.clickable(place, lane_spot(LaneSpot::Heading, lane.process.value));
    Box line = place.inset(canvas_.cell);
    draw_fold_mark(canvas_, line.take_left(canvas_.cell),
                   !view_.state.lanes.folded_processes.contains(lane.process), theme::kAccent);
    line.take_left(canvas_.cell);
    canvas_.write(line, heading(lane.name) + optional_part(1, faint("  " + counted(lane.threads, "thread"))));
  }

  // Under the name stands the innermost of the calls that the rows leave out at the top.
  void draw_name(Box place, const LaneView& lane, bool is_chosen) const {
    if (is_chosen) canvas_.fill(place.inset(0, canvas_.hairline()), theme::kSelection, Role::Selected);
    canvas_.clickable(place, lane_spot(LaneSpot::Name, lane.thread.value));
    place = place.inset(canvas_.cell, canvas_.gap() / 2);
    if (lane.has_heading) place.take_left(canvas_.cell);
    const bool is_pinned = std::ranges::count(view_.state.lanes.pinned, lane.thread) > 0;
    const Phrase pin(is_pinned ? "↑ " : "", theme::kAccent);
    const auto columns = static_cast<std::size_t>(std::max(0, canvas_.columns(place) - pin.columns()));
    canvas_.write_line(place, pin + Phrase(keep_ends(lane.name, columns),
                                           lane.is_idle ? theme::kLabel : theme::kBright, is_chosen));
    const std::span<const FunctionId> common = lane.chart->common_calls();
    if (lane.first_depth > 0 && lane.first_depth <= common.size() && common[lane.first_depth - 1])
      canvas_.write_line(place,
                         faint("in " + shorten_name(lanes_.snapshot()[common[lane.first_depth - 1]].name,
                                                    canvas_.columns(place) - 3)));
  }

  void declare_row(const Box& row, const LaneView& lane, int number) {
    canvas_.declare({.box = row,
                     .takes_clicks = true,
                     .takes_drags = true,
                     .waits_for_release = true,
                     .spot = {Part::Lanes, static_cast<int>(LaneSpot::States) + number - kStateRow,
                              axis_.spot(canvas_).id, lane.thread.value}});
    if (const std::optional<Pixel> pointer = canvas_.hover(row))
      pointed_ = pointed_words(view_, lane, number, axis_.time_at(pointer->x),
                               canvas_.columns({0, 0, plot_.right(), 0}) - 2);
  }

  Canvas& canvas_;
  Box plot_;
  const View& view_;
  const LanesView& lanes_;
  TimeAxis axis_;
  std::map<ThreadId, Box> places_;
  std::optional<LaneWords> pointed_;
};

// What lies outside the range or the pick is dimmed, since a tint would change the colours inside it.
void dim_unselected(Canvas& canvas, const Box& plot, const View& view) {
  const std::optional<TimeRange> time = view.timeline->range ? view.timeline->range : view.timeline->pick;
  if (!time) return;
  const Box inside = part_of_track(plot, TimeAxis(plot, view), *time, 2 * canvas.hairline());
  if (inside.width == 0) return;
  canvas.fill({plot.x, plot.y, inside.x - plot.x, plot.height}, theme::kBackground.faded(70), Role::Tint);
  canvas.fill({inside.right(), plot.y, plot.right() - inside.right(), plot.height},
              theme::kBackground.faded(70), Role::Tint);
  for (const int x : {inside.x, inside.right()}) {
    if (x > plot.x && x < plot.right())
      canvas.fill({x, plot.y, canvas.hairline(), plot.height}, theme::kAccent.faded(190), Role::VerticalLine);
  }
}

void draw_lanes_scroll_bar(Canvas& canvas, const Box& track, const LanesView& lanes) {
  const auto all = static_cast<std::int64_t>(lanes.order.size());
  if (std::ssize(lanes.lanes) >= all || track.height < canvas.row()) return;
  const int length = std::max(canvas.row(), static_cast<int>(track.height * std::ssize(lanes.lanes) / all));
  Box bar = Box(track).take_right(3 * canvas.hairline());
  bar.take_top(static_cast<int>((track.height - length) * static_cast<std::int64_t>(lanes.first) /
                                (all - std::ssize(lanes.lanes))));
  canvas.fill(bar.take_top(length), theme::kFaint.faded(140), Role::VerticalLine);
}

Phrase hidden_lanes_phrase(const LanesView& lanes) {
  const auto below = std::ranges::count_if(
      std::span(lanes.order).subspan(std::min(lanes.order.size(), lanes.first + lanes.lanes.size())),
      [](const LaneEntry& entry) { return bool(entry.thread); });
  return below == 0
             ? Phrase()
             : acting(Command::PageDown, label(count_text(static_cast<std::uint64_t>(below)) + " more ") +
                                             hint(Command::PageDown));
}

}  // namespace

int lanes_page_height(const Metrics& metrics, int height, const View& view) {
  if (view.state.lanes.is_tall) return height;
  const bool wants_depth = view.code || view.flame;
  const int below = std::max(kLeastRowsBelowLanes * metrics.row(), height * (wants_depth ? 42 : 28) / 100);
  return std::max(height / 2, height - below);
}

Phrase LanesPanel::keys(const View& view) {
  const auto key = [](int rank, const Phrase& keys, const char* words) {
    return keys + optional_part(rank, plain(words)) + label("  ");
  };
  Phrase keys = view.state.page_has_focus() ? Phrase() : key(2, hint(Command::SwitchFocus), " focus");
  keys += key(0, hint(Command::ZoomIn) + hint(Command::ZoomOut), " zoom") +
          key(0, hint(Command::FitSelection), " fit");
  if (view.snapshot->frames.source)
    keys += key(0, hint(Command::PreviousFrame) + hint(Command::NextFrame), " frame") +
            optional_part(2, key(0, hint(Command::PickNext), " hitch"));
  return keys + hint(Command::Back) + optional_part(2, plain(" back"));
}

void LanesPanel::draw(Canvas& canvas, Box box, const View& view) {
  if (!view.lanes) return;
  const int name_width = std::clamp(canvas.columns(box) / 7, 12, 26) * canvas.cell;
  Box words = box.take_bottom(2 * canvas.row() + canvas.gap());
  Box scroll_bar = box.take_right(canvas.cell);
  box.take_top(canvas.gap() / 2);
  Box history = box.take_top(canvas.in_terminal ? 0 : canvas.cell);
  history.take_left(name_width);
  draw_history_bar(canvas, history, view);

  Box ruler = box.take_top(canvas.row());
  canvas.write(
      ruler.take_left(name_width).inset(canvas.cell),
      figure(time_text(view.timeline->axis.length())) +
          optional_part(1,
                        faint(view.timeline->ends_now && !view.exit && !view.state.frozen ? ", live" : "")));
  const Box plot{ruler.x, box.y, ruler.width, box.height};
  const TimeAxis axis(plot, view, AxisSpot::Ruler);
  axis.draw_grid(canvas, ruler);
  canvas.declare({.box = ruler,
                  .takes_clicks = true,
                  .takes_drags = true,
                  .waits_for_release = true,
                  .spot = axis.spot(canvas)});
  canvas.scrollable({plot.x, ruler.y, plot.width, plot.bottom() - ruler.y}, axis.spot(canvas));
  const Phrase pointed_track = draw_tracks_above_lanes(canvas, box, name_width, view);

  viewport_ = {static_cast<const Metrics&>(canvas), plot.width, box.height};
  canvas.scrollable(Box(box).take_left(name_width), lane_spot(LaneSpot::Name));
  LaneRows rows(canvas, plot, view);
  rows.draw_lanes(box, name_width);
  dim_unselected(canvas, plot, view);
  if (view.page->path) rows.draw_path(*view.page->path->episode);
  if (view.state.lanes.slice) rows.draw_selection(*view.state.lanes.slice);
  draw_lanes_scroll_bar(canvas, scroll_bar.take_bottom(box.height), *view.lanes);

  canvas.fill(words, theme::kStrip, Role::Strip);
  words.take_top(canvas.gap() / 2);
  const int columns = canvas.columns(words) - 2;
  std::optional<LaneWords> pointed = pointed_track.spans.empty() ? rows.pointed() : LaneWords{pointed_track};
  if (!hover_.allows_hover(canvas, plot)) pointed.reset();
  const LaneWords lines = pointed ? *pointed : selection_words(view, columns);
  canvas.spread(take_row(canvas, words), lines[0], optional_part(1, hidden_lanes_phrase(*view.lanes)));
  const bool leads_on =
      view.lanes->wait && view.lanes->wait->waker.thread && !view.state.lanes.slice->woken && !pointed;
  canvas.spread(take_row(canvas, words), lines[1],
                leads_on ? hint_before(Command::Enter, "go there") : Phrase());
}

}  // namespace rsvp::ui
