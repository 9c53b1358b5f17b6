#include "ui/lanes/lane_words.h"

#include <algorithm>
#include <ranges>

#include "analysis/summary/call_place.h"
#include "analysis/wording/path_wording.h"
#include "ui/functions/function_phrases.h"
#include "ui/lanes/slice_picks.h"
#include "ui/timeline/timeline_view.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {
namespace {

constexpr int kLongestNameInStack = 40;

// Innermost first. Of system code, it keeps only the call that the program made.
Phrase stack_phrase(const Snapshot& snapshot, std::span<const FunctionId> path, int columns) {
  std::vector<FunctionId> calls;
  FunctionId called;
  for (const FunctionId function : std::views::reverse(path)) {
    if (!function) continue;
    if (function >= kFirstFunction && is_system_code(snapshot, function)) {
      called = function;
      continue;
    }
    if (calls.empty() && called) calls.push_back(called);
    calls.push_back(function);
  }
  if (calls.empty() && called) calls.push_back(called);

  Phrase phrase;
  for (const FunctionId function : calls) {
    const std::string name = shorten_name(snapshot[function].name, kLongestNameInStack);
    if (!phrase.spans.empty() && phrase.columns() + columns_of(name) + 7 > columns)
      return phrase + faint(" < …");
    phrase += phrase.spans.empty() ? figure(name) : faint(" < ") + plain(name);
  }
  return phrase;
}

Phrase with_stack(const Phrase& lead, const Snapshot& snapshot, StackId stack, int columns) {
  return lead + stack_phrase(snapshot, functions_of(snapshot, stack), columns - lead.columns());
}

Phrase waiter_phrase(const Snapshot& snapshot, const EndedWait& wait, int columns) {
  Phrase phrase = heading(thread_name(snapshot, wait.thread));
  if (wait.waker.kind == Waker::Kind::Creator)
    return phrase + label(" began at " + moment_text(snapshot, wait.woken_at, Duration{}));
  phrase += Phrase(wait.is_over ? " waited " : " has waited ", theme::kWaiting) +
            figure(time_text(wait.time.length()));
  if (wait.state.kind != WaitKind::Unknown)
    phrase += label(" (" + std::string(name_of(wait.state.kind)) + ")");
  if (!wait.state.stack) return phrase + label(", where no stack was taken");
  return with_stack(phrase + label(" in "), snapshot, wait.state.stack, columns);
}

Phrase waker_phrase(const Snapshot& snapshot, const EndedWait& wait, int columns) {
  const std::string name = waker_text(snapshot, wait.waker, wait.state.kind, wait.thread);
  if (!wait.is_over) return label("Nothing has ended that wait.");
  if (name.empty())
    return label(snapshot.waits.tracing.knows_wakers ? "What ended it is not known."
                                                     : "What ended it is not known: only root sees wakers.");
  if (!wait.waker.thread) return label("It was ended by ") + figure(name) + label(".");

  const Phrase who = heading(name) + Phrase(wait.is_inferred ? " probably" : "", theme::kWarning) +
                     label(wait.waker.kind == Waker::Kind::Creator ? " created it" : " woke it");
  if (!wait.waker_stack) return who + label(", and was not sampled just before");
  const std::string age = time_text(wait.woken_at - wait.waker_seen_at);
  return with_stack(who + label(wait.waker_had_waited ? ", " + age + " after its own wait in "
                                                      : ", " + age + " after a sample in "),
                    snapshot, wait.waker_stack, columns);
}

LaneWords wait_words(const Snapshot& snapshot, const EndedWait& wait, int columns) {
  return {waiter_phrase(snapshot, wait, columns), waker_phrase(snapshot, wait, columns)};
}

LaneWords stretch_words(const LanesView& lanes, ThreadId thread, const TimeRange& time, int columns) {
  const Timeline& timeline = lanes.source->timelines().of(thread);
  const auto index = timeline.index_before(time.until);
  const Activity activity = index ? timeline.entries[*index].sched_state.activity : Activity::Unknown;
  if (const auto wait =
          activity == Activity::Waiting ? main_wait_in(*lanes.source, thread, time) : std::nullopt)
    return wait_words(lanes.snapshot(), *wait, columns);
  const Phrase name = heading(thread_name(lanes.snapshot(), thread));
  if (activity == Activity::Unknown)
    return {name + label(": no switch is known for these ") + figure(time_text(time.length())),
            label("Its samples show when it ran.")};
  return {name + Phrase(" was " + std::string(name_of(activity)), activity_colour(activity)) +
              label(" for ") + figure(time_text(time.length())),
          label(activity == Activity::Runnable ? "It was ready to run, but had no CPU." : "")};
}

LaneWords call_words(const Snapshot& snapshot, std::span<const FunctionId> path, const Phrase& length,
                     int columns) {
  const Phrase title = path.back() ? function_title(snapshot, path.back(),
                                                    std::max(columns / 3, columns - length.columns() - 2), 1)
                                   : Phrase("waiting", theme::kWaiting, true);
  const Phrase lead = label(path.size() > 1 ? (path.back() ? "from " : "in ") : "");
  return {title + label("  ") + length,
          lead + stack_phrase(snapshot, path.first(path.size() - 1), columns - lead.columns())};
}

// Samples cannot tell one long call from several in a row.
Phrase length_phrase(const TimeRange& time, bool is_cut) {
  return label(is_cut ? "on the stack for at least " : "on the stack for about ") +
         figure(time_text(time.length()));
}

LaneWords legend_words(const View& view) {
  const auto item = [](int rank, Colour colour, const char* name) {
    return optional_part(rank, swatch(colour) + faint(std::string(name) + "  "));
  };
  const Phrase colours =
      item(0, theme::kRunning, "running") + item(0, theme::kRunnable, "runnable") +
      item(0, theme::kWaiting, "waiting") + optional_part(1, faint("grey stripes: unknown  ")) +
      optional_part(2, faint("faded: the longest of many short calls  ")) +
      (view.page->path ? optional_part(3, figure("white: ") + faint("critical path  ")) : Phrase()) +
      (view.lanes->marks
           ? item(4, theme::kFlameMatch, view.state.search.empty() ? "the selected function" : "the search")
           : Phrase());
  const auto key = [](int rank, const Phrase& keys) { return optional_part(rank, keys + label("  ")); };
  return {colours,
          key(0, hint(Command::SelectNext) + hint_before(Command::SelectPrevious, "select")) +
              key(0, hint_before(Command::Enter, "waker")) + key(1, hint_before(Command::FarLeft, "pan")) +
              key(2, hint_before(Command::FoldLane, "unfold")) +
              key(3, hint_before(Command::PinLane, "pin")) + key(4, hint_before(Command::Hide, "hide")) +
              key(5, hint_before(Command::ShowTimeline, view.state.lanes.is_tall ? "lower" : "taller")) +
              key(6, faint("wheel: zoom  drag: pan"))};
}

}  // namespace

std::optional<LaneWords> pointed_words(const View& view, const LaneView& lane, int row, Timestamp time,
                                       int columns) {
  const LanesView& lanes = *view.lanes;
  if (row == kStateRow) {
    const std::optional<TimeRange> stretch = stretch_at(lanes, lane, time);
    return stretch ? std::optional(stretch_words(lanes, lane.thread, *stretch, columns)) : std::nullopt;
  }
  const CallSlice* slice = slice_at(lane, row, time, lanes.grain);
  if (slice == nullptr) return std::nullopt;
  const std::span<const FunctionId> path = lane.chart->path_of(*slice);
  if (slice->is_mixed)
    return call_words(lanes.snapshot(), path, label("among calls too short to draw: zoom in"), columns);
  if (const auto wait =
          slice->function ? std::nullopt : main_wait_in(*lanes.source, lane.thread, slice->time);
      wait && wait->time.overlaps(slice->time))
    return wait_words(lanes.snapshot(), *wait, columns);
  // Its width on the screen says little about a call that is only a few pixels wide.
  if (slice->time.length() < 8 * lanes.grain &&
      lane.chart->segments()[slice->segment].kind == Segment::Kind::Mixed)
    return call_words(lanes.snapshot(), path, label("click for its length"), columns);
  return call_words(lanes.snapshot(), path,
                    length_phrase(slice->time, !view.timeline->axis.holds(slice->time) ||
                                                   !has_known_ends(*lanes.source, lane.thread, slice->time)),
                    columns);
}

LaneWords selection_words(const View& view, int columns) {
  const LanesView& lanes = *view.lanes;
  const std::optional<LaneSlice>& slice = view.state.lanes.slice;
  if (!slice) return legend_words(view);
  if (lanes.wait) return wait_words(lanes.snapshot(), *lanes.wait, columns);
  if (slice->path.empty()) return stretch_words(lanes, slice->thread, slice->time, columns);
  return call_words(*view.snapshot, slice->path,
                    length_phrase(slice->time, !has_known_ends(*lanes.source, slice->thread, slice->time)),
                    columns);
}

}  // namespace rsvp::ui
