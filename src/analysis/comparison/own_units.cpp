#include "analysis/comparison/own_units.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr std::size_t kMostKindsWithOwnUnit = 8;

std::optional<Query> start_up_of(const Snapshot& snapshot, Query query, const ProfiledWork& work,
                                 Timestamp work_begins) {
  if (!snapshot.root().is_new || snapshot.timed_since != Timestamp{} || work.range) return std::nullopt;
  query.until = work_begins;
  return query;
}

// A busy thread is left out, since it takes the same of each second however slow its code becomes.
std::optional<Query> light_threads_of(const Snapshot& snapshot, Query query) {
  if (snapshot.frames.recent.empty() || query.only_thread) return std::nullopt;
  for (const Thread& thread : snapshot.threads) {
    if (thread.id == snapshot.frames.recent.back().thread ||
        2 * thread.sampled_time > snapshot.now - snapshot.start)
      query.excluded_threads.push_back(thread.id);
  }
  return query;
}

}  // namespace

std::vector<OwnUnit> own_units(const Snapshot& pinned, const Snapshot& snapshot, const Query& query,
                               const Comparison& comparison) {
  const WorkUnit& unit = comparison.unit;
  if (query.mode == Mode::Heap || comparison.work.is_of_episodes || comparison.baseline_work.is_of_episodes ||
      !unit.span_before || !unit.span_now)
    return {};
  const RunFigures& before = *comparison.baseline_work.figures;
  const RunFigures& now = *comparison.work.figures;
  std::vector<OwnUnit> units;
  const auto add = [&](OwnUnit own, bool needs_queries) {
    const bool differs = Change{own.before / unit.before, own.now / unit.now}.is_large_enough();
    if (differs && (!needs_queries || (own.query_before && own.query_now))) units.push_back(std::move(own));
  };
  add({start_up_of(pinned, comparison.baseline_query, comparison.baseline_work, unit.span_before->after),
       start_up_of(snapshot, query, comparison.work, unit.span_now->after)},
      true);
  if (unit.kind == WorkUnit::Kind::Frame) {
    add({light_threads_of(pinned, comparison.baseline_query), light_threads_of(snapshot, query),
         to_seconds(before.length), to_seconds(now.length)},
        true);
  }
  for (const auto& [earlier, later] : paired_calls(before, now)) {
    if (unit.kind == WorkUnit::Kind::Call && is_marked(later->source) && units.size() < kMostKindsWithOwnUnit)
      add({{}, {}, static_cast<double>(earlier->count), static_cast<double>(later->count)}, false);
  }
  return units;
}

}  // namespace rsvp
