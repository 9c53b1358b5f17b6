#include "ui/timeline/timeline_view.h"

#include "analysis/profile/selection.h"

namespace rsvp::ui {
namespace {

constexpr std::chrono::milliseconds kRangeSlotsLast{500};

std::optional<TimeRange> picked_time(const View& view) {
  const EpisodeId id = view.state.query.scope.episode;
  if (!id) return std::nullopt;
  const Episode* episode = find_episode(*view.snapshot, id);
  const std::optional<PathView>& path = view.page->path;
  if (episode == nullptr && path && path->episode->id == id) episode = path->episode.get();
  return episode != nullptr ? std::optional(TimeRange{episode->begin, episode->end}) : std::nullopt;
}

TimelineView place_axis(const View& view) {
  const Snapshot& snapshot = *view.snapshot;
  const TimelineState& state = view.state.timeline;
  const TimeRange held = held_time(snapshot);
  TimelineView timeline{.widest_level = view.is_recording ? 0 : kFirstAxisLevel,
                        .pick = picked_time(view),
                        .range = state.range};
  while (axis_scale(timeline.widest_level).span < held.length()) ++timeline.widest_level;
  timeline.level =
      std::min(timeline.widest_level,
               state.level.value_or(view.is_recording ? timeline.widest_level : kFirstAxisLevel));

  Duration span = timeline.scale().span;
  if (view.is_recording) span = std::clamp(held.length(), timeline.scale().grid(), span);
  const Timestamp until = state.axis_until.value_or(held.until);
  timeline.axis = moved_into({until - span, until}, held);
  if (const auto wanted = state.range ? state.range : timeline.pick; wanted && !state.axis_until) {
    timeline.axis =
        moved_into(axis_showing(timeline.axis, *wanted, held.until), {snapshot.start, held.until});
  }
  return timeline;
}

}  // namespace

Query query_in_range(const ViewState& state) {
  Query query = state.query;
  if (const std::optional<TimeRange>& range = state.timeline.range) {
    query.after = range->after;
    query.until = range->until;
    query.newest.reset();
  }
  return query;
}

void renew_graphs(View& view) {
  const Snapshot& snapshot = *view.snapshot;
  TimelineView timeline = place_axis(view);
  const TimelineView* before = view.timeline.get();
  const auto slots_in = [&](const TimeRange& time) {
    return std::make_shared<const std::vector<ThreadSlot>>(slots_in_range(snapshot, time));
  };
  if (view.is_recording)
    timeline.run_slots = before != nullptr ? before->run_slots : slots_in(held_time(snapshot));
  if (!timeline.range) {
    timeline.slots = timeline.run_slots;
  } else if (before != nullptr && before->range == timeline.range && !snapshot.exit &&
             snapshot.now - before->slots_made_at < kRangeSlotsLast) {
    timeline.slots = before->slots;
    timeline.slots_made_at = before->slots_made_at;
  } else {
    timeline.slots = slots_in(*timeline.range);
    timeline.slots_made_at = snapshot.now;
  }
  view.resources = std::make_shared<const ResourceView>(
      make_resource_view(snapshot, timeline.axis, view.state.timeline, view.is_recording));
  view.frames = std::make_shared<const FramesView>(make_frames_view(snapshot, timeline.axis, timeline.range));
  view.timeline = std::make_shared<const TimelineView>(std::move(timeline));
}

}  // namespace rsvp::ui
