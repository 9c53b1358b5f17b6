#include "ui/frames/frame_strip.h"

#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "ui/frames/frame_graph.h"

namespace rsvp::ui {
namespace {

constexpr int kLastHitchKeyColumns = 16;

Messages frame_messages(const Metrics& metrics, int width, const View& view) {
  const std::vector<Warning>& warnings = view.snapshot->warnings;
  return Messages(metrics, width).add(warnings, Topic::Frames).add(warnings, Topic::Transactions);
}

bool has_more_frames(const View& view) {
  return !view.exit && !view.is_recording;
}

Phrase rate_phrase(const View& view) {
  const FramesView& frames = *view.frames;
  const FrameFigures& shown = view.is_recording ? frames.run : frames.latest;
  if (frames.run.measured == 0) return label("no frame yet");
  if (frames.silent_for && !view.is_recording)
    return label("no frame for ") + figure(duration_text(*frames.silent_for));
  if (!shown.fps) return label("drawing on input");
  return heading(fps_text(shown.fps) + " fps") +
         optional_part(1, label(" of " + fps_text(shown.expected_fps)));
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
  if (state.page != Page::Overview) return keys;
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
  const Hitch& last = frames.hitches.back();
  const std::string cause =
      with_short_names(page.hitches.causes.back().sentence, canvas.columns(row) - kLastHitchKeyColumns);
  canvas.spread(
      row,
      label("last") +
          optional_part(3, label(", at " + duration_text(last.episode->begin - page.snapshot->start))) +
          label(": ") + Phrase(cause, drop_colour(last.dropped, frames.rules)),
      hint(Command::PickNext) + optional_part(1, plain(is_scoped(view.state.query) ? " next" : " inspect")) +
          label("  ") + hint(Command::PickAllHitches) + optional_part(2, plain(" all")));
}

}  // namespace

int frames_height(const Metrics& metrics, int width, const View& view, int graph_rows) {
  const int rows =
      view.snapshot->frames.source ? graph_rows + (view.state.page == Page::Overview ? 1 : 0) : 0;
  return metrics.strip() + (rows > 0 ? rows * metrics.row() + metrics.gap() : 0) +
         frame_messages(metrics, width, view).height();
}

void draw_frames(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const bool has_source = view.snapshot->frames.source.has_value();
  draw_strip(canvas, box,
             heading("FRAMES  ") + (has_source ? frame_figures_phrase(view) : no_source_phrase(view)),
             frame_keys(view));
  frame_messages(canvas, box.width, view).draw(canvas, box);
  if (!has_source) return;
  box.take_top(canvas.gap());
  if (view.state.page == Page::Overview) draw_last_hitch(canvas, take_row(canvas, box), view);
  draw_frame_graph(canvas, box.inset(canvas.cell), view);
}

}  // namespace rsvp::ui
