#include "analysis/profile/frame_costs.h"

#include <algorithm>

#include "analysis/history/run_detail.h"
#include "analysis/profile/selection.h"
#include "base/flat_index.h"

namespace rsvp {
namespace {

std::vector<TimeRange> times_of_profile(const Snapshot& snapshot, const Query& query,
                                        const Profile& profile) {
  std::vector<TimeRange> times;
  const Scope& scope = query.scope;
  if (scope.kind == Scope::Kind::Everything) {
    const Timestamp after =
        query.newest && profile.oldest ? *profile.oldest : query.after.value_or(snapshot.start);
    times.push_back({after, query.until.value_or(snapshot.now)});
  } else if (scope.kind == Scope::Kind::AllHitches) {
    for (const Hitch& hitch : snapshot.frames.hitches) {
      if (std::ranges::count(scope.hidden, hitch.episode->id) == 0)
        times.push_back({hitch.episode->begin, hitch.episode->end});
    }
  } else if (const Episode* episode = find_episode(snapshot, scope.episode);
             episode != nullptr && scope.kind == Scope::Kind::Episode) {
    times.push_back({episode->begin, episode->end});
  }
  return times;
}

// While waits are thinned, some frames show none of theirs.
bool lacks_switches(const Timeline& timeline, const TimeRange& frame) {
  return std::ranges::any_of(timeline.indices_in(frame), [&](std::size_t i) {
    return timeline.entries[i].sched_state.activity == Activity::Unknown;
  });
}

// Sums one frame at a time, by the profile's own tree, so that merges apply.
class FrameSummer {
 public:
  FrameSummer(const Snapshot& snapshot, const Query& query, const Profile& profile, bool with_callees)
      : snapshot_(snapshot),
        query_(query),
        timelines_(query.measure().has_waits ? snapshot.detail->timelines : TimelineSlots{}),
        node_of_(snapshot.stacks.size()),
        links_(profile.tree.nodes.size()),
        in_frame_(snapshot.functions.size()),
        result_{.costs = std::vector<FrameCosts::Cost>(snapshot.functions.size())} {
    for (const StackTally& counted : profile.stacks) {
      if (counted.stack) node_of_[counted.stack.value] = counted.node;
    }
    for (const ThreadTally& row : profile.threads) {
      if (row.tally == Tally{}) continue;
      threads_.find_or_insert(row.thread.value, [] { return true; });
      if (const Timeline& timeline = timelines_.of(row.thread); !timeline.entries.empty())
        waiters_.push_back(&timeline);
    }
    link_nodes(profile.tree, with_callees);
  }

  void add(const ClassifiedFrame& classified) {
    const TimeRange frame{classified.begin(), classified.end};
    if (lacks_switches(timelines_.of(classified.thread), frame)) return;
    const Measure& measure = query_.measure();
    if (measure.is_of_blocks) add_rows(snapshot_.heap.all.recent, frame);
    if (!measure.is_time()) add_rows(snapshot_.counts_of(query_.mode).recent, frame);
    if (measure.has_running) add_rows(snapshot_.cpu.recent, frame);
    for (const Timeline* timeline : waiters_) add_waits(*timeline, frame);
    for (const FunctionId function : touched_) {
      FrameCosts::Cost& cost = result_.costs[function.value];
      const std::int64_t weight = std::exchange(in_frame_[function.value], 0);
      cost = {cost.sum + weight, std::max(cost.worst, weight)};
    }
    touched_.clear();
    ++result_.frames;
  }

  FrameCosts finish() && { return std::move(result_); }

 private:
  // A sample counts for `function`, and then for those from `next` on.
  struct Link {
    FunctionId function;
    NodeId next;
  };

  // An inner call of a recursive function is passed over, so that a sample counts once.
  void link_nodes(const CallTree& tree, bool with_callees) {
    std::vector<std::uint32_t> times_on_path(snapshot_.functions.size());
    tree.walk(
        [&](NodeId id) {
          const CallNode& node = tree[id];
          if (!node.function) return;
          const bool is_inner = times_on_path[node.function.value]++ > 0;
          const NodeId next = with_callees && node.parent != CallTree::kRoot ? node.parent : NodeId{};
          links_[id.value] = is_inner && with_callees ? links_[node.parent.value] : Link{node.function, next};
        },
        [&](NodeId id) {
          if (tree[id].function) --times_on_path[tree[id].function.value];
        });
  }

  void count(StackId stack, std::int64_t weight) {
    for (NodeId node = node_of_[stack.value]; node && weight > 0; node = links_[node.value].next) {
      const FunctionId function = links_[node.value].function;
      if (in_frame_[function.value] == 0) touched_.push_back(function);
      in_frame_[function.value] += weight;
    }
  }

  static bool counts(const auto& /*row*/) { return true; }
  // In the heap, a frame has what it allocated and the profile still counts.
  bool counts(const StoredBlock& block) const {
    return query_.mode == Mode::Heap ? block.is_held_at(query_.until.value_or(snapshot_.heap.end()))
                                     : block.is_new;
  }

  template <class Rows>
  void add_rows(const Rows& rows, const TimeRange& frame) {
    rows.visit_backwards(
        first_after(rows, frame.after), first_after(rows, frame.until), [&](const auto& row) {
          const StackId stack =
              query_.with_kernel_frames && kernel_stack_of(row) ? kernel_stack_of(row) : row.stack;
          if (!counts(row)) return true;
          if (!row.thread || threads_.find(row.thread.value) != nullptr) count(stack, row.tally().weight);
          return true;
        });
  }

  void add_waits(const Timeline& timeline, const TimeRange& frame) {
    for (const std::size_t i : timeline.indices_in(frame)) {
      const SchedulerState& state = timeline.entries[i].sched_state;
      const StackId lent = timeline.entries[i].lent_stack;
      if (state.activity == Activity::Waiting || state.activity == Activity::Runnable)
        count(state.stack ? state.stack
              : lent      ? lent
                          : kNoStack,
              frame.overlap_with({timeline.entries[i].time, timeline.end_of(i)}).count());
    }
  }

  const Snapshot& snapshot_;
  const Query& query_;
  Timelines timelines_;
  std::vector<const Timeline*> waiters_;
  FlatIndex<bool> threads_;
  std::vector<NodeId> node_of_;
  std::vector<Link> links_;
  std::vector<std::int64_t> in_frame_;  // by function
  std::vector<FunctionId> touched_;
  FrameCosts result_;
};

// From when on every event that the measure counts is still there.
Timestamp counted_since(const Snapshot& snapshot, const Query& query, const Profile& profile) {
  if (query.measure().is_of_blocks) return snapshot.heap.timed_since;
  Timestamp since = snapshot.cpu.kept_since();
  if (!query.measure().has_waits) return since;
  for (const Timeline& timeline : snapshot.detail->timelines) {
    if (timeline.dropped > 0 &&
        std::ranges::count(profile.threads, timeline.thread, &ThreadTally::thread) > 0)
      since = std::max(since, timeline.entries.front().time);
  }
  return since;
}

}  // namespace

FrameCosts frame_costs(const Snapshot& snapshot, const Query& query, const Profile& profile,
                       bool with_callees) {
  FrameSummer summer(snapshot, query, profile, with_callees);
  const auto& frames = snapshot.frames.recent;
  const Timestamp since = counted_since(snapshot, query, profile);
  for (const TimeRange& time : times_of_profile(snapshot, query, profile)) {
    const Timestamp after = std::max(time.after, since);
    for (std::size_t i =
             frames.partition_point([after](const ClassifiedFrame& frame) { return frame.begin() < after; });
         i < frames.size() && frames[i].end <= time.until; ++i)
      summer.add(frames[i]);
  }
  return std::move(summer).finish();
}

}  // namespace rsvp
