#include "ui/timeline/timeline_bar.h"

#include "analysis/history/history.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "ui/threads/threads_page_view.h"

namespace rsvp::ui {
namespace {

constexpr std::size_t kMostNamedThreads = 4;

Timestamp sampled_since(const Snapshot& snapshot, Mode mode) {
  if (measure_of(mode).is_time())
    return std::max(snapshot.start,
                    measure_of(mode).has_waits ? snapshot.timed_since : snapshot.cpu.kept_since());
  if (measure_of(mode).is_of_blocks) return snapshot.heap.timed_since;
  // Each of the others has a limit of its own.
  const auto& counts = snapshot.counts_of(mode).recent;
  return counts.size() < HistoryLimits{}.counts ? snapshot.start : counts[0].time;
}

Messages range_messages(const Metrics& metrics, int width, const View& view) {
  Messages messages(metrics, width);
  const std::optional<TimeRange> range =
      view.state.lanes.slice ? view.state.lanes.slice->time : view.state.timeline.range;
  const Snapshot& snapshot = *(range ? view.snapshot_of(*range) : view.snapshot);
  const Timestamp since = sampled_since(snapshot, view.profile->query.mode);
  if (!range || range->after >= since) return messages;
  return messages.add(std::string(range->until <= since ? "this time is" : "part of this time is") +
                          (view.is_recording ? " not in memory, so choose less of it: the samples begin at "
                                             : " no longer kept: the samples begin at ") +
                          moment_text(snapshot, since),
                      theme::kWarning);
}

void draw_filter_line(Canvas& canvas, Box& box, const Phrase& what, const Phrase& keys) {
  const Box line = box.take_top(canvas.strip());
  canvas.fill(line, theme::kSelection, Role::Selected);
  canvas.fill(Box(line).take_top(canvas.hairline()), theme::kAccent);
  canvas.spread(line.inset(canvas.cell), what, keys);
}

std::string range_text(const View& view, const TimeRange& range) {
  const Duration precision = range.length() / 10;
  return moment_text(*view.snapshot, range.after, precision) + " to " +
         moment_text(*view.snapshot, range.until, precision);
}

Phrase slice_phrase(const View& view) {
  const LaneSlice& slice = *view.state.lanes.slice;
  return Phrase("ONLY ", theme::kAccent, true) + heading(thread_name(*view.profile->snapshot, slice.thread)) +
         plain(" from " + range_text(view, slice.time)) +
         optional_part(3, label("  " + time_text(slice.time.length())));
}

Phrase range_phrase(const View& view) {
  const TimelineState& timeline = view.state.timeline;
  const TimeRange& range = *timeline.range;
  Phrase phrase = Phrase("ONLY ", theme::kAccent, true) + heading(range_text(view, range)) +
                  optional_part(3, label("  " + (range.length() < std::chrono::milliseconds(10)
                                                     ? time_text
                                                     : duration_text)(range.length())));
  return timeline.spike.empty() ? phrase : phrase + plain("  " + timeline.spike);
}

Phrase range_keys(const View& view) {
  const bool has_arrows =
      view.state.list_has_focus() || (view.state.page_has_focus() && view.state.page != Page::Processes);
  const auto spaced = [](int rank, const Phrase& key) { return optional_part(rank, key + label("  ")); };
  return spaced(2, has_arrows ? hint(Command::Left) + hint_before(Command::Right, "move")
                              : hint_before(Command::FarLeft, "move")) +
         spaced(4, hint_before(Command::ExtendLeft, "widen")) +
         spaced(5, hint_before(Command::MoreSamples, "zoom out")) +
         spaced(1, hint_before(Command::PickNext, "find a spike")) + hint_before(Command::Back, "back");
}

template <class Item, class Name>
std::string first_names(const std::vector<Item>& items, Name name) {
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), kMostNamedThreads); ++i)
    text += (i > 0 ? ", " : "") + name(items[i]);
  return items.size() > kMostNamedThreads
             ? text + " and " + count_text(items.size() - kMostNamedThreads) + " more"
             : text;
}

Phrase thread_filter_phrase(const View& view) {
  const Query& query = view.state.query;
  const Snapshot& snapshot = *view.snapshot;
  const auto name_by_id = [&](ThreadId id) { return thread_name(snapshot, id); };
  const auto part = [](const char* word, std::size_t count, const std::string& names) {
    return Phrase(word, theme::kAccent, true) + plain(count == 1 ? " thread " : " threads ") +
           heading(names + "  ");
  };
  if (query.only_thread) return part("ONLY", 1, name_by_id(query.only_thread));
  const auto name_by_word = [&](const std::string& name_or_tid) {
    const auto thread = std::ranges::find_if(snapshot.threads, [&](const Thread& each) {
      return each.name != name_or_tid && matches(each, name_or_tid);
    });
    return thread == snapshot.threads.end() ? printable(name_or_tid) : name_by_id((*thread).id);
  };
  Phrase phrase;
  if (!query.threads.empty())
    phrase = part("ONLY", query.threads.size(), first_names(query.threads, name_by_word));
  if (!query.excluded_threads.empty())
    phrase += part("WITHOUT", query.excluded_threads.size(), first_names(query.excluded_threads, name_by_id));
  return phrase;
}

// A thread that is shown alone overrides the choice of processes.
bool shows_process_filter(const Query& query) {
  return query.filters_processes() && !query.only_thread;
}

Phrase process_filter_phrase(const View& view) {
  const auto part = [&](const char* word, const std::vector<std::string>& chosen) {
    const auto name = [&](const std::string& each) { return chosen_process_text(*view.snapshot, each); };
    if (chosen.empty()) return Phrase();
    return Phrase(word, theme::kAccent, true) +
           optional_part(3, plain(chosen.size() == 1 ? " process" : " processes")) +
           heading(" " + first_names(chosen, name) + "  ");
  };
  const Query& query = view.state.query;
  return part("ONLY", query.processes) + part("WITHOUT", query.excluded_processes) +
         optional_part(2, label("the graphs show all processes  "));
}

// `page` is where the filter is chosen, and `all` says what clearing it brings back.
Phrase filter_keys(const ViewState& state, Page page, Command show, const char* all, bool is_next_to_undo) {
  Phrase keys = state.page == page
                    ? Phrase()
                    : optional_part(page == Page::Threads ? 1 : 4, hint_before(show, "choose"));
  if (state.page == page && state.page_has_focus()) keys += hint_before(Command::Return, all);
  if (is_next_to_undo && is_last_to_undo(state)) keys += label("  ") + hint_before(Command::Back, all);
  return keys;
}

}  // namespace

int timeline_bar_height(const Metrics& metrics, int width, const View& view) {
  const int lines = (view.state.timeline.range || view.state.lanes.slice ? 1 : 0) +
                    (filters_threads(view.state.query) ? 1 : 0) +
                    (shows_process_filter(view.state.query) ? 1 : 0);
  return lines * metrics.strip() + range_messages(metrics, width, view).height();
}

void draw_timeline_bar(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const ViewState& state = view.state;
  range_messages(canvas, box.width, view).draw(canvas, box);
  if (shows_process_filter(state.query)) {
    draw_filter_line(canvas, box, process_filter_phrase(view),
                     filter_keys(state, Page::Processes, Command::ShowProcesses, "all processes",
                                 !filters_threads(state.query)));
  }
  if (filters_threads(state.query)) {
    draw_filter_line(canvas, box, thread_filter_phrase(view),
                     filter_keys(state, Page::Threads, Command::ShowThreads, "all threads", true));
  }
  if (state.lanes.slice) {
    draw_filter_line(canvas, box, slice_phrase(view),
                     optional_part(1, hint_before(Command::ToggleSource, "source") + label("  ")) +
                         hint_before(Command::Back, "back"));
  } else if (state.timeline.range) {
    draw_filter_line(canvas, box, range_phrase(view), range_keys(view));
  }
}

}  // namespace rsvp::ui
