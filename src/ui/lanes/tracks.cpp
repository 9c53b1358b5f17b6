#include "ui/lanes/tracks.h"

#include <algorithm>
#include <ranges>

#include "analysis/frames/frame_totals.h"
#include "analysis/wording/wording.h"
#include "ui/frames/frame_strip.h"
#include "ui/lanes/lane_shapes.h"
#include "ui/requests/request_strip.h"
#include "ui/resources/resources.h"
#include "ui/timeline/timeline_view.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastRowsForGraphs = 13;
constexpr int kLeastRowsForTallFrames = 26;

class TrackRows {
 public:
  TrackRows(Canvas& canvas, Box& box, int name_width, const View& view)
      : canvas_(canvas), box_(box), name_width_(name_width), view_(view) {}

  void draw_frames(int rows) {
    const Box plot = take_track(rows, label("frames"), faint(time_text(view_.frames->expected)));
    const TimeAxis axis(plot, view_, AxisSpot::Frames);
    canvas_.draggable(plot, axis.spot(canvas_));
    const bool are_wide = view_.frames->expected >= 6 * view_.lanes->grain || canvas_.in_terminal;
    if (!are_wide) draw_frame_bars(canvas_, plot.inset(0, canvas_.hairline()), view_);

    const std::optional<Pixel> pointer = canvas_.hover(plot);
    const FrameRules& rules = view_.snapshot->frames.rules;
    bool is_odd = false;
    for (const FrameSlice& frame : view_.frames->slices) {
      const Box place = part_of_track(plot, axis, {frame.begin, frame.end}, 0);
      const Colour colour = frame.dropped > 0 ? drop_colour(frame.dropped, rules) : theme::kRunning;
      const Phrase length(time_text(frame.longest), colour);
      const char* noun = frame.dropped < kMostDropped ? " dropped" : " or more dropped";
      const Phrase dropped(frame.dropped > 0 ? " · " + count_text(frame.dropped) + noun : "", colour);
      if (pointer && pointer->x >= place.x - canvas_.gap() && pointer->x <= place.right() &&
          (frame.dropped > 0 || pointed_.spans.empty() || (are_wide && pointer->x >= place.x)))
        pointed_ = label("frame ") + length + dropped;
      if (!are_wide || place.width == 0) continue;
      is_odd = canvas_.in_terminal && !is_odd;
      canvas_.fill({place.x, place.y + canvas_.hairline(), place.width - canvas_.hairline(),
                    place.height - 2 * canvas_.hairline()},
                   colour.faded(frame.dropped > 0 ? 80
                                : is_odd          ? 25
                                                  : 45),
                   Role::Strip);
      const Box inside = place.inset(canvas_.gap());
      if (length.columns() <= canvas_.columns(inside))
        canvas_.write(inside, length + optional_part(1, dropped));
    }
  }

  void draw_spans(const SpanRows& spans, const char* name, LaneSpot kind) {
    if (spans.rows == 0) return;
    const Box plot = take_track(spans.rows, label(name), faint(spans.leaves_some_out ? "longest" : ""));
    const TimeAxis axis(plot, view_);
    // The short ones go first, so that they hide no name.
    for (const auto& span : std::views::reverse(spans.spans)) {
      const Box row{plot.x, plot.y + span.row * canvas_.row(), plot.width, canvas_.row()};
      const Box place = part_of_track(row, axis, span.time, 2 * canvas_.hairline());
      const Colour colour =
          span.is_outlier || (span.is_open && kind == LaneSpot::Transaction) ? theme::kHot : theme::kAccent;
      canvas_.fill({place.x, place.y, std::max(canvas_.hairline(), place.width - canvas_.hairline()),
                    place.height - canvas_.hairline()},
                   colour.faded(place.width < canvas_.cell ? 170 : 75), Role::Strip);
      canvas_.clickable(place,
                        Spot{Part::Lanes, static_cast<int>(kind), span.time.after.time_since_epoch().count(),
                             span.time.until.time_since_epoch().count()});
      const Box inside = place.inset(canvas_.gap());
      const bool is_pointed_at = canvas_.is_under_pointer(place);
      if (canvas_.columns(inside) < 3 && !is_pointed_at) continue;
      const Phrase length =
          plain("  " + time_text(span.time.length()) + (span.is_open ? ", still open" : ""));
      if (is_pointed_at) pointed_ = heading(std::string(span.name)) + length;
      if (canvas_.columns(inside) >= 3)
        canvas_.write(inside,
                      figure(shorten_name(span.name, canvas_.columns(inside))) + optional_part(1, length));
    }
  }

  void draw_graph(const char* name, const Graph& graph) {
    const Box plot = take_track(1, label(name), faint(top_text(view_, graph)));
    pointed_ += draw_sparkline(canvas_, plot.inset(0, canvas_.hairline()), view_, graph);
  }

  Phrase pointed() && { return std::move(pointed_); }

 private:
  Box take_track(int rows, Phrase name, Phrase note) {
    Box track = box_.take_top(rows * canvas_.row());
    canvas_.spread(track.take_left(name_width_).inset(canvas_.cell), std::move(name),
                   optional_part(1, std::move(note)));
    return track;
  }

  Canvas& canvas_;
  Box& box_;
  int name_width_;
  const View& view_;
  Phrase pointed_;
};

}  // namespace

Phrase draw_tracks_above_lanes(Canvas& canvas, Box& box, int name_width, const View& view) {
  const int rows = canvas.rows(box);
  TrackRows tracks(canvas, box, name_width, view);
  if (view.snapshot->frames.source)
    tracks.draw_frames(rows >= kLeastRowsForTallFrames && !canvas.in_terminal ? 2 : 1);
  tracks.draw_spans(view.lanes->scenes, "scenes", LaneSpot::Scene);
  tracks.draw_spans(view.lanes->transactions, "transactions", LaneSpot::Transaction);
  if (rows >= kLeastRowsForGraphs && !canvas.in_terminal) {
    if (view.resources->requests) tracks.draw_graph("latency", latency_graph());
    tracks.draw_graph("CPU", cpu_graph());
    if (view.resources->memory_moves || rows >= kLeastRowsForTallFrames)
      tracks.draw_graph("memory", memory_graph(view));
    if (view.resources->has_traffic) tracks.draw_graph("I/O", io_graph(view.state.timeline.traffic));
  }
  return std::move(tracks).pointed();
}

}  // namespace rsvp::ui
