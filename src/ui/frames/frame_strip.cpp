#include "ui/frames/frame_strip.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "ui/requests/request_strip.h"
#include "ui/timeline/time_axis.h"
#include "ui/toolkit/graph.h"
#include "ui/warnings/dismissal.h"

namespace rsvp::ui {
namespace {

constexpr int kLastHitchKeyColumns = 16;

Duration rounded_up(Duration top) {
  for (Duration unit = std::chrono::microseconds(100);; unit *= 10) {
    for (const int step : {10, 15, 20, 30, 40, 60, 80}) {
      if (step * unit >= top) return step * unit;
    }
  }
}

// In pixels.
struct FrameColumn {
  int height = 0;
  int expected = 0;
  unsigned dropped = 0;

  bool operator==(const FrameColumn&) const = default;
};

int height_of(Duration time, const Box& plot, Duration top) {
  const double share = std::min(1.0, to_seconds(time) / to_seconds(top));
  return time > Duration{} ? std::max(1, static_cast<int>(std::lround(share * plot.height))) : 0;
}

std::vector<FrameColumn> frame_columns(const Metrics& metrics, const Box& plot, const View& view,
                                       Duration top) {
  const TimeAxis time(plot, view);
  std::vector<FrameColumn> columns(static_cast<std::size_t>(plot.width));
  for (const FrameSlice& slice : view.frames->slices) {
    const int least_width = slice.dropped > 0 ? 2 * metrics.hairline() : 1;
    const int right = std::min(plot.width, std::max(least_width, time.x_of(slice.end) - plot.x));
    for (int x = std::max(0, std::min(time.x_of(slice.begin) - plot.x, right - least_width)); x < right;
         ++x) {
      FrameColumn& column = columns[static_cast<std::size_t>(x)];
      column = {std::max(column.height, height_of(slice.longest, plot, top)),
                height_of(slice.expected, plot, top), std::max(column.dropped, slice.dropped)};
    }
  }
  return columns;
}

void draw_frame_columns(Canvas& canvas, const Box& plot, std::span<const FrameColumn> columns,
                        const FrameRules& rules) {
  for (std::size_t first = 0, end = 0; first < columns.size(); first = end) {
    const FrameColumn& column = columns[first];
    while (end < columns.size() && columns[end] == column) ++end;
    const int x = plot.x + static_cast<int>(first);
    const auto width = static_cast<int>(end - first);
    canvas.fill({x, plot.bottom() - column.height, width, column.height},
                column.dropped > 0 ? drop_colour(column.dropped, rules) : theme::kRunning.faded(70));
    if (column.expected > 0) {
      canvas.fill({x, plot.bottom() - column.expected, width, canvas.hairline()}, theme::kRunning);
    }
  }
}

Phrase longest_frame(std::span<const FrameSlice> slices, const TimeRange& time, const FrameRules& rules) {
  const FrameSlice* worst = nullptr;
  for (const FrameSlice& slice : slices) {
    if (time.overlaps({slice.begin, slice.end}) && (worst == nullptr || slice.longest > worst->longest))
      worst = &slice;
  }
  if (worst == nullptr) return {};
  Phrase length = label("frame ") + figure(time_text(worst->longest));
  if (worst->dropped == 0) return length;
  return length + label(" · ") +
         Phrase(count_text(worst->dropped) + " dropped", drop_colour(worst->dropped, rules));
}

// The longest frame in each column of pixels, against the expected length.
void draw_frame_graph(Canvas& canvas, Box box, const View& view) {
  if (canvas.rows(box) < 3) return;
  const Box labels = box.take_left(kGraphLabelColumns * canvas.cell);
  box.take_left(canvas.gap());
  const Box axis = box.take_bottom(canvas.row());
  box.take_top(canvas.row() / 2);
  const Box& plot = box;
  canvas.fill({plot.x, plot.y, plot.width, canvas.hairline()}, theme::kGrid);
  canvas.fill({plot.x, plot.bottom(), plot.width, canvas.hairline()}, theme::kRule);
  const std::vector<FrameSlice>& slices = view.frames->slices;
  const FrameRules& rules = view.snapshot->frames.rules;
  const Duration top = rounded_up(view.frames->graph_top(2));
  TimeAxis(plot, view, AxisSpot::Frames)
      .draw(
          canvas, axis,
          [&] { draw_frame_columns(canvas, plot, frame_columns(canvas, plot, view, top), rules); },
          [&](const TimeRange& under) { return longest_frame(slices, under, rules); });

  if (slices.empty()) return;
  const auto write_label = [&](int y, const Phrase& text) {
    canvas.write_right({labels.x, y - canvas.row() / 2, labels.width, canvas.row()}, text);
  };
  write_label(plot.y, faint((view.frames->longest > top ? "≥" : "") + duration_text(top)));
  if (const Duration expected = slices.back().expected; expected > Duration{}) {
    write_label(std::max(plot.y + canvas.row(), plot.bottom() - height_of(expected, plot, top)),
                {time_text(expected), theme::kRunning});
  }
}

Messages frame_messages(const Metrics& metrics, int width, const View& view) {
  std::vector<Warning> warnings = view.snapshot->warnings;
  warn_of_untimed_requests(*view.snapshot, warnings);
  warnings = undismissed(warnings, view.state);
  return Messages(metrics, width).add(warnings, Topic::Frames).add(warnings, Topic::Transactions);
}

bool has_more_frames(const View& view) {
  return !view.exit && !view.is_recording;
}

std::string fps_text(std::optional<double> fps) {
  return fps ? fmt::format("{:.{}f}", *fps, *fps < 9.95 ? 1 : 0) : kUnknownFigure;
}

Phrase rate_phrase(const View& view) {
  const FramesView& frames = *view.frames;
  const FrameFigures& shown = view.is_recording ? frames.run : frames.latest;
  if (frames.run.measured == 0) return label(frames.run.count > 0 ? "finding the pace" : "no frame yet");
  if (frames.silent_for && !view.is_recording)
    return label("no frame for ") + figure(duration_text(*frames.silent_for));
  if (!shown.fps) return label("drawing on demand");
  const bool is_as_expected =
      *shown.fps > *shown.expected_fps || fps_text(shown.fps) == fps_text(shown.expected_fps);
  return heading(fps_text(shown.fps) + " fps") +
         optional_part(1, label(is_as_expected ? "" : " (expected " + fps_text(shown.expected_fps) + ")"));
}

Phrase frame_figures_phrase(const View& view) {
  const FrameSource& source = *view.snapshot->frames.source;
  const FrameFigures& run = view.frames->run;
  Phrase phrase =
      optional_part(1, label(shorten_name(source.name, 24)) +
                           optional_part(7, faint(source.probe.empty() ? "" : " (" + source.probe + ")")) +
                           label("  ")) +
      rate_phrase(view);
  if (run.measured == 0) return phrase;
  phrase += label(" · ") +
            Phrase(count_text(run.dropped), run.dropped > 0 ? theme::kSmallDrop : theme::kBright) +
            label(" dropped");
  if (run.low_1_percent_fps)
    phrase += optional_part(2, label(" · 1% low ") + figure(fps_text(run.low_1_percent_fps)));
  if (run.gaps > 0) phrase += label(" · ") + Phrase(counted(run.gaps, "gap"), theme::kWarning);
  return phrase;
}

Phrase no_source_phrase(const View& view) {
  if (view.snapshot->exit || view.is_recording) return label("none were seen");
  if (!view.state.frame_function.empty())
    return label("waiting for " + shorten_name(view.state.frame_function, 32));
  return label("none seen: ") + hint(Command::ToggleFrameFunction) +
         label(" counts calls of the selected function") +
         optional_part(2, label("; or mark them with rsvp.h"));
}

// An open page has tabs of its own.
Phrase frame_keys(const View& view) {
  const Snapshot& snapshot = *view.snapshot;
  const ViewState& state = view.state;
  Phrase keys;
  const auto add = [&](int rank, Command command, const std::string& words) {
    keys += optional_part(command == Command::ShowFigures ? 1 : 0, label("  ") + hint(command)) +
            optional_part(rank + 1, acting(command, plain(" " + words)));
  };
  if (!state.frame_function.empty() && has_more_frames(view))
    add(3, Command::ToggleFrameFunction, "take back");
  if (!state.open_scene.empty() && has_more_frames(view)) {
    keys += label("  ") + hint(Command::ToggleScene) + Phrase(" stop " + state.open_scene, theme::kHot);
  } else if (snapshot.frames.source && has_more_frames(view) && !state.page_has_focus()) {
    keys += optional_part(6, label("  ") + hint_before(Command::ToggleScene, "scene"));
  }
  if (snapshot.frames.source) {
    keys += optional_part(
        state.page == Page::Overview ? 8 : 3,
        label("  ") + hint(Command::LoosenBudget) + hint_before(Command::TightenBudget, "budget"));
  }
  if (state.page != Page::Overview) return keys;
  add(0, Command::ShowTimeline, "timeline");
  if (snapshot.frames.source) add(2, Command::ShowHitches, "hitches");
  if (!snapshot.transactions.empty())
    add(snapshot.frames.source ? 4 : 1, Command::ShowTransactions, "transactions");
  if (snapshot.frames.source) add(3, Command::ShowFigures, "figures");
  if (snapshot.failure) add(1, Command::ShowCrash, "crash");
  return keys;
}

Phrase range_frames_phrase(const RangeFrames& range) {
  if (range.frames == 0) return faint("No frame of the range is known.");
  return label("in range: ") + figure(counted(range.frames, "frame")) + label(" · longest ") +
         figure(time_text(range.longest)) + label(" · ") +
         Phrase(count_text(range.dropped), range.dropped > 0 ? theme::kSmallDrop : theme::kBright) +
         label(" dropped");
}

void draw_last_hitch(Canvas& canvas, const Box& row, const View& view) {
  if (view.state.timeline.range) return canvas.write(row, range_frames_phrase(view.frames->in_range));
  const PageView& page = *view.page;
  const FrameRecord& frames = page.snapshot->frames;
  if (frames.hitches.empty()) return canvas.write(row, faint("No frame has dropped."));
  const std::optional<std::size_t> latest = page.latest_hitch();
  if (!latest)
    return canvas.write(
        row, faint("The causes of all hitches are hidden.  ") + hint_before(Command::ShowHidden, "show"));
  const Hitch& last = frames.hitches[*latest];
  const std::string cause =
      with_short_names(page.hitches.causes[*latest].sentence, canvas.columns(row) - kLastHitchKeyColumns);
  canvas.spread(
      row,
      label("last") +
          optional_part(3, label(", at " + duration_text(last.episode->begin - page.snapshot->start))) +
          label(": ") + Phrase(cause, drop_colour(last.dropped, frames.rules)),
      hint(Command::PickNext) + optional_part(1, plain(is_scoped(view.state.query) ? " next" : " inspect")) +
          label("  ") + hint(Command::PickAllHitches) + optional_part(2, plain(" all")));
}

}  // namespace

void draw_frame_bars(Canvas& canvas, const Box& plot, const View& view) {
  draw_frame_columns(canvas, plot, frame_columns(canvas, plot, view, view.frames->graph_top(2)),
                     view.snapshot->frames.rules);
}

int frames_height(const Metrics& metrics, int width, const View& view, int graph_rows) {
  const bool has_graph = view.snapshot->frames.source || (view.page->served && view.resources->requests);
  const bool has_last =
      (view.snapshot->frames.source || view.page->served) && view.state.page == Page::Overview;
  const int rows = (has_graph ? graph_rows : 0) + (has_last ? 1 : 0);
  return metrics.strip() + (rows > 0 ? rows * metrics.row() + metrics.gap() : 0) +
         frame_messages(metrics, width, view).height();
}

void draw_frames(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const bool has_source = view.snapshot->frames.source.has_value();
  const bool is_served = !has_source && view.page->served;
  draw_strip(canvas, box,
             is_served
                 ? served_figures(view)
                 : heading("FRAMES  ") + (has_source ? frame_figures_phrase(view) : no_source_phrase(view)),
             frame_keys(view));
  frame_messages(canvas, box.width, view).draw(canvas, box);
  if (!has_source && !is_served) return;
  box.take_top(canvas.gap());
  if (is_served) {
    if (view.state.page == Page::Overview) draw_last_slow(canvas, take_row(canvas, box), view);
    return draw_request_graphs(canvas, box, view);
  }
  if (view.state.page == Page::Overview) draw_last_hitch(canvas, take_row(canvas, box), view);
  draw_frame_graph(canvas, box.inset(canvas.cell), view);
}

}  // namespace rsvp::ui
