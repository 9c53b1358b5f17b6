#include "ui/timeline/timeline_view.h"

#include "analysis/profile/selection.h"
#include "analysis/segments/segment_source.h"

namespace rsvp::ui {
namespace {

constexpr std::chrono::milliseconds kRangeSlotsLast{500};

TimelineView place_axis(const View& view) {
  const Snapshot& snapshot = *view.snapshot;
  const TimelineState& state = view.state.timeline;
  const bool has_lanes = view.state.page == Page::Timeline;
  TimeRange held = held_time(snapshot);
  // The lanes end where all is known of the threads, and have no use for the time before the start.
  if (has_lanes) held.until = std::clamp(known_until(snapshot), held.after, held.until);
  const bool is_whole = view.is_recording || (has_lanes && snapshot.exit);
  const Duration least = has_lanes  ? std::chrono::milliseconds(1)
                         : is_whole ? std::chrono::seconds(1)
                                    : kUsualAxisSpan;
  const Duration all = std::max(held.length(), least);

  TimelineView timeline{
      .widest = is_whole ? all : scale_for(all).span, .pick = picked_time(view), .range = state.range};
  const Duration span = std::min(timeline.widest, state.span.value_or(is_whole ? all : kUsualAxisSpan));
  const Timestamp until = state.axis_until.value_or(held.until);
  timeline.axis = moved_into({until - span, until}, held);
  if (const auto wanted = state.range ? state.range : timeline.pick; wanted && !state.axis_until) {
    timeline.axis =
        moved_into(axis_showing(timeline.axis, *wanted, held.until), {snapshot.start, held.until});
  }
  timeline.ends_now = timeline.axis.until >= held.until && !view.is_recording;
  return timeline;
}

}  // namespace

std::optional<TimeRange> picked_time(const View& view) {
  const EpisodeId id = view.state.query.scope.episode;
  if (!id) return std::nullopt;
  if (const auto& traced = view.state.episodes.traced; traced && traced->id == id) return traced->time;
  const Episode* episode = find_episode(*view.snapshot, id);
  const std::optional<PathView>& path = view.page->path;
  if (episode == nullptr && path && path->episode->id == id) episode = path->episode.get();
  return episode != nullptr ? std::optional(TimeRange{episode->begin, episode->end}) : std::nullopt;
}

std::optional<TimeRange> selected_time(const View& view) {
  const ViewState& state = view.state;
  if (state.lanes.slice) return state.lanes.slice->time;
  if (state.timeline.range) return state.timeline.range;
  const Scope& scope = state.query.scope;
  const std::optional<PathView>& path = view.page->path;
  if (scope.kind != Scope::Kind::Step || !path || path->episode->id != scope.episode ||
      scope.step >= path->episode->path.size())
    return picked_time(view);
  return TimeRange{path->episode->path[scope.step].begin, path->episode->path[scope.step].end};
}

Query query_in_range(const View& view) {
  Query query = view.state.query;
  if (query.scope.kind == Scope::Kind::AllHitches) query.scope.hidden = view.page->hidden_hitches;
  std::optional<TimeRange> range = view.state.timeline.range;
  // As of a step, all of a slice's time is shown.
  if (const std::optional<LaneSlice>& slice = view.state.lanes.slice) {
    range = slice->time;
    query.scope = {};
    query.only_thread = slice->thread;
    if (query.measure().is_time()) query.mode = Mode::Wall;
  }
  if (query.mode == Mode::Heap) query.newest.reset();
  if (range) {
    query.after = range->after;
    query.until = range->until;
    query.newest.reset();
  }
  return query;
}

void renew_graphs(View& view, bool is_same_data) {
  const Snapshot& snapshot = *view.snapshot;
  TimelineView timeline = place_axis(view);
  const TimelineView* before = view.timeline.get();
  const auto slots_in = [&](const TimeRange& time) {
    return std::make_shared<const std::vector<ThreadSlot>>(slots_in_range(*view.snapshot_of(time), time));
  };
  if (view.is_recording)
    timeline.run_slots = before != nullptr ? before->run_slots : slots_in(held_time(snapshot));
  if (!timeline.range || view.state.page == Page::Timeline) {
    timeline.slots = timeline.range ? nullptr : timeline.run_slots;
  } else if (before != nullptr && before->range == timeline.range && before->slots &&
             (is_same_data || (!snapshot.exit && !view.is_recording &&
                               snapshot.now - before->slots_made_at < kRangeSlotsLast))) {
    timeline.slots = before->slots;
    timeline.slots_made_at = before->slots_made_at;
  } else {
    timeline.slots = slots_in(*timeline.range);
    timeline.slots_made_at = snapshot.now;
  }
  if (!view.state.is_traffic_chosen && serves_over_network(snapshot))
    view.state.timeline.traffic = TrafficKind::Network;
  view.resources = std::make_shared<const ResourceView>(
      make_resource_view(snapshot, timeline.axis, view.state.timeline, view.is_recording));
  view.frames = std::make_shared<const FramesView>(make_frames_view(snapshot, timeline.axis, timeline.range));
  view.timeline = std::make_shared<const TimelineView>(std::move(timeline));
}

}  // namespace rsvp::ui
