#include "analysis/segments/segment_source.h"

#include <algorithm>

#include "analysis/segments/segment_reader.h"
#include "base/flat_index.h"

namespace rsvp {
namespace {

// Gathers some threads' segments, from the oldest to the newest.
class SegmentGatherer {
 public:
  SegmentGatherer(const SegmentSource& source, std::span<const ThreadId> threads, Duration grain)
      : source_(source),
        snapshot_(source.snapshot()),
        threads_(threads),
        joiners_(threads.size(), {snapshot_, grain}) {
    for (std::size_t i = 0; i < threads.size(); ++i)
      index_.find_or_insert(threads[i].value, [i] { return i; });
  }

  // It misses a segment that is longer than the level's grain and ends after `range`.
  void add_level(std::size_t level, const TimeRange& range) {
    if (range.until <= range.after) return;
    const auto& segments = snapshot_.detail->levels.at(level).segments;
    const Timestamp last = range.until + 2 * grain_of_level(level);
    for (std::size_t i =
             segments.partition_point([&](const Segment& each) { return each.end <= range.after; });
         i < segments.size() && segments[i].end <= last; ++i) {
      const std::size_t* index = index_.find(segments[i].thread.value);
      if (index != nullptr && segments[i].begin < range.until) joiners_[*index].add(segments[i]);
    }
  }

  // Fills each thread's time up to the end of `range`. Samples count only from `sampled_from` on.
  void add_events(const TimeRange& range, Timestamp sampled_from) {
    const Duration longest_gap = longest_gap_at(snapshot_, range.until);
    // The margin lets the calls that reach into the range be seen as such.
    const TimeRange read = range.widened(longest_gap);
    std::vector<std::vector<const StoredSample*>> samples(threads_.size());
    const auto& all = snapshot_.cpu.recent;
    for (std::size_t i = first_after(all, sampled_from - 2 * longest_gap);
         i < all.size() && all[i].time <= read.until + longest_gap; ++i) {
      if (const std::size_t* index = index_.find(all[i].thread.value)) samples[*index].push_back(&all[i]);
    }

    for (std::size_t i = 0; i < threads_.size(); ++i) {
      const auto index = snapshot_.index_of(threads_[i]);
      if (!index) continue;
      const Timeline& timeline = source_.timelines().of(threads_[i]);
      const TimeRange life = source_.life_of(snapshot_.threads[*index]);
      const Timestamp from =
          joiners_[i].reached().value_or(std::max(life.after, start_of_wait(timeline, read.after)));
      SegmentReader(threads_[i], from)
          .read_all({snapshot_, timeline, samples[i], longest_gap}, read.until, life.until, joiners_[i]);
    }
  }

  std::vector<std::vector<Segment>> finish() && {
    std::vector<std::vector<Segment>> segments;
    segments.reserve(joiners_.size());
    for (SegmentJoiner& joiner : joiners_) segments.push_back(std::move(joiner).finish());
    return segments;
  }

 private:
  // `time` itself, unless the thread was off its CPU then.
  static Timestamp start_of_wait(const Timeline& timeline, Timestamp time) {
    const auto index = timeline.index_before(time);
    const Activity activity = index ? timeline.entries[*index].sched_state.activity : Activity::Unknown;
    return activity == Activity::Waiting || activity == Activity::Runnable ? timeline.entries[*index].time
                                                                           : time;
  }

  const SegmentSource& source_;
  const Snapshot& snapshot_;
  std::span<const ThreadId> threads_;
  FlatIndex<std::size_t> index_;
  std::vector<SegmentJoiner> joiners_;
};

}  // namespace

Timestamp known_until(const Snapshot& snapshot) {
  return snapshot.exit || snapshot.caught_up_at <= snapshot.start ? snapshot.now : snapshot.caught_up_at;
}

Timestamp segments_since(const Snapshot& snapshot) {
  Timestamp since = snapshot.cpu.kept_since();
  for (const SegmentLevel& level : snapshot.detail->levels) {
    if (!level.segments.empty()) since = std::min(since, level.since);
  }
  return std::max(since, snapshot.start);
}

TimeRange SegmentSource::life_of(const Thread& thread) const {
  const ProcessRecord& process = snapshot_->process_of(thread);
  const Timeline& timeline = timelines_.of(thread.id);
  const bool saw_start = thread.created_during_run && !timeline.entries.empty() && timeline.dropped == 0;
  const Timestamp until = known_until(*snapshot_);
  return {saw_start ? timeline.entries.front().time : std::max(process.start, snapshot_->start),
          std::min(until, timeline.ended_at.value_or(process.end.value_or(until)))};
}

//   coarser levels     the wanted level                        finer levels   events
//   |------------------|---------------------------------------|--------------|------|
//   what it has dropped                                        what it lacks as yet   now
std::vector<std::vector<Segment>> SegmentSource::read(std::span<const ThreadId> threads,
                                                      const TimeRange& range, Duration grain) const {
  const SegmentLevels& levels = snapshot_->detail->levels;
  std::size_t fine_enough = 0;  // of the levels
  while (fine_enough < levels.size() && grain_of_level(fine_enough) <= 2 * grain) ++fine_enough;

  // The time from which the sources below each coarser level take over.
  std::array<Timestamp, std::tuple_size_v<SegmentLevels>> needed_until{};
  Timestamp reach = fine_enough > 0 ? levels.at(fine_enough - 1).since : snapshot_->cpu.kept_since();
  for (std::size_t level = fine_enough; level < levels.size(); ++level) {
    needed_until.at(level) = std::min(reach, range.until);
    reach = std::min(reach, levels.at(level).since);
  }

  SegmentGatherer gatherer(*this, threads, grain);
  for (std::size_t level = levels.size(); level-- > fine_enough;)
    gatherer.add_level(level, {range.after, needed_until.at(level)});
  Timestamp from = range.after;
  for (std::size_t level = fine_enough; level-- > 0;) {
    gatherer.add_level(level, {from, range.until});
    from = std::max(from, levels.at(level).until);
  }
  gatherer.add_events(range, from);
  return std::move(gatherer).finish();
}

}  // namespace rsvp
