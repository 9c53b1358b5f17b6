#include "ui/episodes/lanes.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/wording/path_wording.h"
#include "base/text.h"
#include "ui/episodes/navigation.h"
#include "ui/toolkit/state_shapes.h"

namespace rsvp::ui {
namespace {

constexpr int kLongestThreadName = 25;  // the kernel's 15 letters, and a tid
constexpr int kLeastLabelColumns = 8;
constexpr int kLeastTickColumns = 9;

class LanePlot {
 public:
  LanePlot(Canvas& canvas, const Box& plot, const PathView& path, std::span<const Lane> lanes)
      : canvas_(canvas), plot_(plot), episode_(*path.episode), snapshot_(*path.snapshot), lanes_(lanes) {}

  void draw_axis(const Box& row) const;
  void draw_stretches(const Lane& lane) const;
  void draw_other_wake_ups() const;
  // Returns the one under the pointer, if any.
  const PathStep* draw_steps(std::optional<std::size_t> picked) const;
  void draw_links() const;

  // None for a thread whose lane is left out.
  std::optional<Box> track_of(ThreadId thread) const {
    const auto lane = std::ranges::find(lanes_, thread, &Lane::thread);
    if (lane == lanes_.end()) return std::nullopt;
    const int pitch = plot_.height / static_cast<int>(lanes_.size());
    const int y = plot_.y + static_cast<int>(lane - lanes_.begin()) * pitch + (pitch - canvas_.row()) / 2;
    return Box{plot_.x, y, plot_.width, canvas_.row()};
  }

 private:
  int x_of(Timestamp time) const {
    const double share =
        to_seconds(time - episode_.begin) / to_seconds(std::max(episode_.length(), Duration{1}));
    return plot_.x + static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * plot_.width));
  }

  Box part_of(const Box& track, Timestamp begin, Timestamp end) const {
    return {x_of(begin), track.y, x_of(end) - x_of(begin), track.height};
  }

  void draw_arrow(Timestamp time, ThreadId from, ThreadId to, const Stroke& stroke) const;

  Canvas& canvas_;
  Box plot_;
  const Episode& episode_;
  const Snapshot& snapshot_;
  std::span<const Lane> lanes_;
};

Duration tick_interval(Duration length, int most_ticks) {
  for (Duration unit = std::chrono::microseconds(1);; unit *= 10) {
    for (const int step : {1, 2, 5}) {
      if (step * unit * most_ticks >= length) return step * unit;
    }
  }
}

void LanePlot::draw_axis(const Box& row) const {
  const Duration interval =
      tick_interval(episode_.length(), std::max(1, canvas_.columns(plot_) / kLeastTickColumns));
  for (Duration time{}; time <= episode_.length(); time += interval) {
    const int x = x_of(episode_.begin + time);
    canvas_.fill({x, plot_.y, canvas_.hairline(), plot_.height + canvas_.gap()}, theme::kRule,
                 Role::VerticalLine);
    const bool in_seconds = interval >= std::chrono::milliseconds(500);
    const Phrase text = faint(time == Duration{} ? "0"
                              : in_seconds       ? fmt::format("{:g} s", to_seconds(time))
                                                 : fmt::format("{:g} ms", to_milliseconds(time)));
    const int left = x + canvas_.gap();
    if (left + text.columns() * canvas_.cell > plot_.right()) continue;
    canvas_.write(
        {left, row.y, std::min(plot_.right() - left, (kLeastTickColumns - 1) * canvas_.cell), row.height},
        text);
  }
}

// Thin, so that the path stands out. A stretch that reaches no new pixel draws nothing.
void LanePlot::draw_stretches(const Lane& lane) const {
  const Box track = *track_of(lane.thread);
  for (const Lane::Stretch& stretch : lane.stretches) {
    const bool wants_cpu = stretch.activity == Activity::Running || stretch.activity == Activity::Runnable;
    const int height = wants_cpu ? canvas_.cell * 3 / 4 : 2 * canvas_.hairline();
    const Box bar = part_of(track, stretch.begin, stretch.end).inset(0, (track.height - height) / 2);
    const Colour colour = activity_colour(stretch.activity).faded(wants_cpu ? 150 : 110);
    if (stretch.activity == Activity::Runnable) {
      draw_stripes(canvas_, bar, colour);
    } else if (wants_cpu) {
      canvas_.block(bar, colour, Role::HorizontalLine);
    } else {
      canvas_.fill(bar, colour, Role::HorizontalLine);
    }
  }
}

void LanePlot::draw_arrow(Timestamp time, ThreadId from, ThreadId to, const Stroke& stroke) const {
  const std::optional<Box> source = track_of(from);
  const std::optional<Box> target = track_of(to);
  if (!source || !target || from == to) return;
  draw_link(canvas_, x_of(time), source->middle(), target->middle(), stroke);
}

void LanePlot::draw_other_wake_ups() const {
  for (const Lane& lane : lanes_) {
    int free_from = plot_.x;
    for (const Lane::Stretch& stretch : lane.stretches) {
      if (!stretch.waker.thread || x_of(stretch.end) < free_from) continue;
      draw_arrow(stretch.end, stretch.waker.thread, lane.thread, {theme::kFaint});
      free_from = x_of(stretch.end) + canvas_.cell;
    }
  }
}

const PathStep* LanePlot::draw_steps(std::optional<std::size_t> picked) const {
  const PathStep* pointed_at = nullptr;
  const int pen = canvas_.hairline();
  for (std::size_t i = 0; i < episode_.path.size(); ++i) {
    const PathStep& step = episode_.path[i];
    const std::optional<Box> track = track_of(step.thread);
    if (!track) continue;
    const Box place = part_of(*track, step.begin, step.end);
    canvas_.clickable(place, step_spot(i));
    if (i == picked) canvas_.fill(place.inset(-2 * pen, -pen), theme::kAccent, Role::Tint);
    if (canvas_.is_under_pointer(place)) pointed_at = &step;
    const Box text = place.inset(canvas_.gap() + pen);
    const int space = canvas_.columns(text) - (step.state == Activity::Runnable ? 2 : 0);
    const std::string where = place_text(snapshot_, step);
    const std::string name = space < kLeastLabelColumns ? ""
                                                        : keep_start(with_short_names(where, space),
                                                                     static_cast<std::size_t>(space));
    draw_state_box(canvas_, place.inset(0, pen), step.state,
                   name.empty() ? 0 : (columns_of(name) + 1) * canvas_.cell);
    canvas_.write(text, figure(name));
  }
  return pointed_at;
}

void LanePlot::draw_links() const {
  int free_from = plot_.x;
  for (std::size_t i = 1; i < episode_.path.size(); ++i) {
    const PathStep& step = episode_.path[i];
    if (step.link == PathStep::Link::SameThread || x_of(step.begin) < free_from) continue;
    draw_arrow(step.begin, episode_.path[i - 1].thread, step.thread,
               {theme::kBright, step.link_is_inferred, step.link != PathStep::Link::Awaited});
    free_from = x_of(step.begin) + 1;
  }
}

void draw_lane_legend(Canvas& canvas, Box row, const Episode& episode) {
  for (const Activity state : {Activity::Running, Activity::Runnable, Activity::Waiting, Activity::Unknown}) {
    if (state == Activity::Unknown && std::ranges::count(episode.path, state, &PathStep::state) == 0)
      continue;
    draw_state_box(canvas, row.take_left(2 * canvas.cell).inset(0, canvas.gap()), state);
    const Phrase name = faint(" " + std::string(name_of(state)) + " ");
    canvas.write(row.take_left(name.columns() * canvas.cell + canvas.gap()), name);
  }
  Phrase legend = optional_part(1, figure("↓") + faint(" wakes  "));
  if (std::ranges::any_of(episode.path, &PathStep::link_is_inferred))
    legend += figure("⋮") + faint(" inferred  ");
  canvas.write(row, legend + optional_part(
                                 2, faint("boxes: ") + optional_part(3, faint("critical ")) + faint("path")));
}

}  // namespace

int name_columns_in(const Canvas& canvas, const Box& box, const PathView& path) {
  return std::min(path.name_columns, std::max(kLongestThreadName, canvas.columns(box) / 3));
}

void draw_lanes(Canvas& canvas, Box& box, int most_height, const PathView& path,
                std::optional<std::size_t> step) {
  const int pitch = canvas.row() + canvas.gap();
  const auto space = static_cast<std::size_t>(std::max(1, (most_height - 2 * canvas.row()) / pitch));
  const std::span<const Lane> all = path.episode->lanes;
  const std::span<const Lane> lanes = all.first(std::min(space, all.size()));
  const int height = static_cast<int>(lanes.size()) * pitch;
  if (lanes.empty() || box.height < height + 2 * canvas.row()) return;

  Box area = box.take_top(height).inset(canvas.cell);
  const Box axis = take_row(canvas, box);
  const Box legend = take_row(canvas, box);
  const int name_width = name_columns_in(canvas, area, path) * canvas.cell;
  const int names_x = area.take_left(name_width + canvas.cell).x;
  if (lanes.size() < all.size()) {
    canvas.write({names_x, axis.y, name_width, axis.height},
                 faint(fmt::format("{} more", all.size() - lanes.size())));
  }

  const LanePlot plot(canvas, area, path, lanes);
  plot.draw_axis(axis);
  for (const Lane& lane : lanes) {
    const bool is_on_path = std::ranges::count(path.episode->path, lane.thread, &PathStep::thread) > 0;
    canvas.write({names_x, plot.track_of(lane.thread)->y, name_width, canvas.row()},
                 {path.thread_names.at(lane.thread), is_on_path ? theme::kText : theme::kFaint});
    plot.draw_stretches(lane);
  }
  plot.draw_other_wake_ups();
  const PathStep* pointed_at = plot.draw_steps(step);
  plot.draw_links();
  if (pointed_at == nullptr) return draw_lane_legend(canvas, legend, *path.episode);
  const Phrase length = figure(time_text(pointed_at->length()) + " ");
  canvas.write(legend, length + plain(with_short_names(step_text(*path.snapshot, *pointed_at),
                                                       canvas.columns(legend) - length.columns())));
}

}  // namespace rsvp::ui
