#include "ui/episodes/frame_picks.h"

#include <algorithm>

#include "ui/timeline/axis_moves.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

// In hairlines. A hitch's bar is two wide, and hard to hit.
constexpr int kReachOfClick = 4;

void pick_episode(EpisodeId episode, const View& view, ViewState& state) {
  state.query.scope = {Scope::Kind::Episode, episode};
  if (state.page == Page::Transactions || state.page == Page::Crash) state.page = Page::Overview;
  follow_new_pick(view, state);
}

void pick_traced(TracedPick pick, const View& view, ViewState& state) {
  if (state.episodes.traced) pick.id = {state.episodes.traced->id.value + 1};
  state.episodes.traced = pick;
  pick_episode(pick.id, view, state);
}

// A frame of a slow stretch stands for all of it if `takes_stretch`.
void pick_frame(const ClassifiedFrame& frame, bool takes_stretch, const View& view, ViewState& state) {
  const TimeRange time{frame.begin(), frame.end};
  for (const Hitch& hitch : view.snapshot->frames.hitches) {
    if ((takes_stretch || hitch.frames == 1) && time.overlaps({hitch.episode->begin, hitch.episode->end}))
      return pick_episode(hitch.episode->id, view, state);
  }
  pick_traced({.time = time, .what = frame}, view, state);
}

std::size_t first_frame_ending_after(const FrameRecord& record, Timestamp time) {
  return record.recent.partition_point([time](const ClassifiedFrame& frame) { return frame.end <= time; });
}

// From one frame it goes to its neighbour, and from any other selection to a frame within that.
Outcome step_to_frame(bool forward, const View& view, ViewState& state) {
  const FrameRecord& record = view.snapshot->frames;
  if (record.recent.empty()) return notice("no frame has been seen");
  const TimeRange& axis = view.timeline->axis;
  const Timestamp present = view.timeline->ends_now ? axis.until : axis.middle();
  const std::optional<TimeRange> picked = picked_time(view);
  const TimeRange from = picked ? *picked : selected_time(view).value_or(TimeRange{present, present});

  std::size_t index =
      std::min(first_frame_ending_after(record, forward ? from.after : from.until - Duration(1)),
               record.recent.size() - 1);
  if (picked == TimeRange{record.recent[index].begin(), record.recent[index].end}) {
    if (forward ? index + 1 == record.recent.size() : index == 0)
      return notice(forward ? "that is the latest frame" : "the history has no earlier frame");
    index = forward ? index + 1 : index - 1;
  }
  pick_frame(record.recent[index], false, view, state);
  return {Renew::All};
}

Outcome hide_picked_cause(const View& view, ViewState& state) {
  const PageView& page = *view.page;
  const std::optional<std::size_t> row = page.picked_row(state);
  if (!page.path || page.path->page != Page::Hitches || !row)
    return notice("pick a hitch first, with " + key_hint(Command::PickNext) + ", to hide all with its cause");
  const std::string cause = page.rows[*row].cause;
  state.episodes.hidden_causes.insert(cause);
  // The next that is left takes its place.
  state.query.scope = {};
  for (std::size_t i = 1; i < page.rows.size() && !is_scoped(state.query); ++i) {
    const EpisodeRow& next = page.rows[(*row + i) % page.rows.size()];
    if (next.cause != cause) state.query.scope = {Scope::Kind::Episode, next.episode};
  }
  follow_new_pick(view, state);
  return {Renew::All, "hitches from " + cause + " are hidden, until " + key_hint(Command::ShowHidden)};
}

}  // namespace

bool pick_frame_at(Timestamp time, Duration pixel, const View& view, ViewState& state) {
  const FrameRecord& record = view.snapshot->frames;
  const TimeRange reach = TimeRange{time, time}.widened(kReachOfClick * pixel);
  const ClassifiedFrame* worst = nullptr;
  const ClassifiedFrame* under = nullptr;
  for (std::size_t i = first_frame_ending_after(record, reach.after);
       i < record.recent.size() && record.recent[i].begin() < reach.until; ++i) {
    const ClassifiedFrame& frame = record.recent[i];
    if (frame.dropped > 0 && (worst == nullptr || frame.length > worst->length)) worst = &frame;
    if (frame.begin() < time && time <= frame.end) under = &frame;
  }
  const bool is_aimed_at = under != nullptr && under->length >= reach.length();
  const bool takes_any = state.page == Page::Timeline;
  const ClassifiedFrame* chosen = is_aimed_at && (takes_any || under->dropped > 0) ? under : worst;
  if (chosen == nullptr && takes_any) chosen = under;
  if (chosen != nullptr) pick_frame(*chosen, !(takes_any && is_aimed_at), view, state);
  return chosen != nullptr;
}

void pick_transaction(const FinishedTransaction& transaction, const View& view, ViewState& state) {
  state.kind = transaction.kind.value;
  for (const auto& kept : view.snapshot->transactions[transaction.kind.value].kept) {
    if (kept->begin == transaction.span.begin && kept->end == transaction.span.end)
      return pick_episode(kept->id, view, state);
  }
  pick_traced({.time = {transaction.span.begin, transaction.span.end}, .what = transaction}, view, state);
}

void follow_new_pick(const View& view, ViewState& state) {
  state.timeline = {.span = state.timeline.span, .traffic = state.timeline.traffic};
  state.lanes.deselect();
  if (state.page != Page::Timeline) return;
  const std::optional<TimeRange> time = picked_time(view);
  if (!time) return hold_axis(view, view.timeline->axis, state.timeline);
  reveal_time(*time, view, state.timeline);
  state.lanes.thread = {};
  state.lanes.is_scrolled = false;
}

Reply control_frame_picks(const Input& input, const View& view, ViewState& state) {
  if (input.is(Command::NextFrame) || input.is(Command::PreviousFrame))
    return step_to_frame(input.is(Command::NextFrame), view, state);
  if (input.is(Command::Hide)) return hide_picked_cause(view, state);
  if (input.is(Command::ShowHidden)) {
    if (state.episodes.hidden_causes.empty() && state.query.excluded_threads.empty())
      return notice("nothing is hidden");
    state.episodes.hidden_causes.clear();
    state.query.excluded_threads.clear();
    return Outcome{Renew::Profile};
  }
  if (!input.is(Command::SortHitches)) return std::nullopt;
  state.episodes.longest_first = !state.episodes.longest_first;
  return Outcome{Renew::Profile, state.episodes.longest_first ? "the longest hitches come first"
                                                              : "the latest hitches come first"};
}

}  // namespace rsvp::ui
