#include "analysis/segments/level_builder.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr std::size_t kLevelPage = decltype(SegmentLevel::segments)::kPageSize;

Timestamp rounded_down(Timestamp time, Duration grain) {
  return Timestamp(time.time_since_epoch() / grain * grain);
}

void drop_oldest_page(SegmentLevel& level) {
  level.since = level.segments[kLevelPage - 1].end;
  level.segments.drop_first_page();
}

void take_segments(SegmentJoiner joiner, std::vector<Segment>& all) {
  const std::vector<Segment> more = std::move(joiner).finish();
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

void LevelBuilder::catch_up(Timestamp known_until, const Snapshot& state, const Timelines& timelines) {
  if (limit_ == 0) return;
  const Duration longest_gap = longest_gap_at(state, known_until);
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    const Timestamp until = rounded_down(known_until - 2 * longest_gap, grain_of_level(level));
    if (until <= levels_.at(level).until) return;
    append(level == 0 ? read_finest(until, longest_gap, state, timelines) : join_for(level, until, state),
           until, levels_.at(level));
  }
}

std::vector<Segment> LevelBuilder::read_finest(Timestamp until, Duration longest_gap, const Snapshot& state,
                                               const Timelines& timelines) {
  const Timestamp done = levels_.front().until;
  std::unordered_map<ThreadId, std::vector<const StoredSample*>> active;
  for (const auto& [thread, timeline] : timelines.active_since(done)) active[thread];
  const auto& samples = state.cpu.recent;
  for (std::size_t i = first_after(samples, done - 2 * longest_gap); i < samples.size(); ++i)
    active[samples[i].thread].push_back(&samples[i]);

  std::vector<Segment> finest;
  for (const auto& [thread, own_samples] : active) {
    const Timeline& timeline = timelines.of(thread);
    if (timeline.ended_at && *timeline.ended_at <= done) continue;
    Timestamp first = timeline.entries.empty() ? Timestamp::max() : timeline.entries.front().time;
    if (!own_samples.empty() && own_samples.front()->time <= first)
      first = own_samples.front()->time - Duration(own_samples.front()->weight) / 2;
    if (first >= until && !readers_.contains(thread)) continue;

    SegmentJoiner joiner(state, grain_of_level(0));
    readers_.try_emplace(thread, thread, first)
        .first->second.read_finished({state, timeline, own_samples, longest_gap}, until, joiner);
    take_segments(std::move(joiner), finest);
    if (timeline.ended_at && *timeline.ended_at <= until) readers_.erase(thread);
  }
  return finest;
}

std::vector<Segment> LevelBuilder::join_for(std::size_t level, Timestamp until, const Snapshot& state) const {
  const auto& finer = levels_.at(level - 1).segments;
  const Timestamp done = levels_.at(level).until;
  std::unordered_map<ThreadId, SegmentJoiner> joiners;
  for (std::size_t i = finer.partition_point([done](const Segment& each) { return each.end <= done; });
       i < finer.size() && finer[i].end <= until; ++i)
    joiners.try_emplace(finer[i].thread, state, grain_of_level(level)).first->second.add(finer[i]);

  std::vector<Segment> joined;
  for (auto& [thread, joiner] : joiners) take_segments(std::move(joiner), joined);
  return joined;
}

void LevelBuilder::append(std::vector<Segment> segments, Timestamp until, SegmentLevel& level) const {
  std::ranges::sort(segments, {},
                    [](const Segment& segment) { return std::pair(segment.end, segment.thread); });
  // A late sample can end a segment in the past, where it would break the order.
  for (const Segment& segment : segments) {
    if (segment.end > level.until) level.segments.push_back(segment);
  }
  level.until = until;
  while (level.segments.size() >= limit_ + kLevelPage ||
         (level.segments.size() > kLevelPage && until - level.segments[kLevelPage - 1].end > span_))
    drop_oldest_page(level);
}

void LevelBuilder::drop_older_half() {
  for (SegmentLevel& level : levels_) {
    for (const std::size_t kept = level.segments.size() / 2; level.segments.size() >= kept + kLevelPage;)
      drop_oldest_page(level);
  }
}

void LevelBuilder::move_stacks(const StackMove& move) {
  for (auto& [thread, reader] : readers_) reader.move_stacks(move);
  for (SegmentLevel& level : levels_) {
    for (std::size_t i = 0; i < level.segments.size(); ++i) {
      Segment& segment = level.segments.edit(i);
      for (StackId* stack :
           {&segment.stack, &segment.longest_stack, &segment.shared.row, &segment.caller.row})
        *stack = move(*stack);
    }
  }
}

}  // namespace rsvp
