#include "analysis/paths/path_walk.h"

#include <algorithm>

#include "analysis/paths/likely_waker.h"
#include "analysis/waits/gil_hold.h"
#include "analysis/waits/wait_aggregator.h"
#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

using Link = PathStep::Link;

// Bounds the recursion. A queue of sessions for one row lock is as deep as it is long.
constexpr std::size_t kMostAwaitingThreads = 256;
constexpr std::size_t kMostNestedHandOffs = 64;
// Bounds the wasted work: past this, the walk stops speculating.
constexpr std::size_t kMostPiecesDiscarded = 20'000;

// A thread that a timer wakes, and that at once waits in the same place again, has not got what it waits for.
// This is the start of the first of those waits.
Timestamp first_attempt(const Timeline& timeline, std::size_t index, Timestamp floor) {
  const SchedulerState& wait = timeline.entries[index].sched_state;
  Timestamp begin = timeline.entries[index].time;
  if (!wait.stack || wait.kind == WaitKind::Disk) return begin;
  for (; index > 0 && begin > floor; --index) {
    const Timeline::Entry& earlier = timeline.entries[index - 1];
    const Timeline::Entry& after = timeline.entries[index];
    if (earlier.sched_state.activity != Activity::Waiting) continue;
    if (earlier.sched_state.stack != wait.stack || after.waker.kind != Waker::Kind::Interrupt ||
        !is_negligible(begin - after.time, after.time - earlier.time))
      break;
    begin = earlier.time;
  }
  return begin;
}

// Finds the critical path: the chain of work, across threads, that decided when a span ended. It walks back
// in time from the end, and at each wake-up it jumps to the waker. Here the path is A, B, C:
//
//   main     ===A===+====...............+===C===      = running
//                   v wakes             ^ wakes       . waiting
//   worker   .......+=========B=========+.......
//
// B began before main's wait did. That part is on the path only because main started it, which the walk
// finds out by following the worker speculatively. If that leads back neither to the span's origin nor to a
// thread that awaits the result, the earlier part is discarded, and the link is Awaited:
//
//   main     ===A========...............+===C===
//                        v              ^ wakes
//   worker   ============+======B=======+.......
//
// Brief waits and waits for a mutex are not speculated on. Hand-offs are followed like wake-ups.
// Invariant: `pieces_` tile the time from the walk's position to the end of the span.
class PathWalk {
 public:
  PathWalk(const Snapshot& state, const Timelines& timelines, const PathQuestion& question)
      : state_(state),
        timelines_(timelines),
        question_(question),
        inference_(state, timelines, question.begin) {}

  std::vector<PathStep> pieces() && {
    walk({question_.thread, question_.end}, question_.begin);
    link_latest(Link::SameThread);
    std::ranges::reverse(pieces_);
    return std::move(pieces_);
  }

 private:
  struct Place {
    ThreadId thread;
    Timestamp time;
  };

  struct Wait {
    Timestamp begin;
    Timestamp first_attempt;  // earlier if timers have interrupted it
    StackId stack;
  };

  struct GilWait {
    ThreadId thread;
    StackId stack;
  };

  void link_latest(Link link, bool is_inferred = false, StackId woken_in = {}) {
    if (pieces_.empty()) return;
    pieces_.back().link = link;
    pieces_.back().link_is_inferred = is_inferred;
    pieces_.back().woken_in = woken_in;
  }

  bool is_awaiting(ThreadId thread) const { return std::ranges::count(awaiting_, thread) > 0; }
  bool is_origin_or_awaiting(ThreadId thread) const {
    return !question_.origin || thread == question_.origin || is_awaiting(thread);
  }
  bool may_look_ahead() const { return discarded_ < kMostPiecesDiscarded; }

  // Walks back to `floor`, but stops early on reaching a thread that awaits this part of the path.
  Place walk(Place at, Timestamp floor) {
    while (at.time > floor && !is_awaiting(at.thread)) at = step_back(at, floor);
    return at;
  }

  Place walk_for(ThreadId awaiting, Place from, Timestamp floor) {
    awaiting_.push_back(awaiting);
    const Place reached = walk(from, floor);
    awaiting_.pop_back();
    return reached;
  }

  Place step_back(Place at, Timestamp floor) {
    const Timeline& timeline = timelines_.of(at.thread);
    const auto index = timeline.index_before(at.time);
    const std::size_t next = index ? *index + 1 : 0;
    const bool ends_here = next < timeline.entries.size() && timeline.entries[next].time == at.time;
    const Waker waker = ends_here ? timeline.entries[next].waker : Waker{};
    if (waker.kind == Waker::Kind::Creator && may_jump(at, waker.thread)) {
      link_latest(Link::Created);
      return {waker.thread, at.time};
    }
    Timestamp begin = index ? std::max(floor, timeline.entries[*index].time) : floor;
    SchedulerState sched_state =
        index ? timeline.entries[*index].sched_state : SchedulerState{.activity = Activity::Unknown};
    if (index) sched_state.stack = stack_within(state_, at.thread, timeline, *index, question_.begin);
    if (sched_state.activity != Activity::Waiting) return pass_stretch(at, begin, sched_state, floor);

    const bool is_for_gil = waits_for_gil(state_, sched_state.stack);
    if (is_for_gil) {
      // Such a wait times out every 5 ms, and so its holder stands in for a waker.
      const auto [holder, since] = gil_hold_before(state_, timelines_, at.thread, *index, at.time);
      begin = std::max(begin, since);
      if ((holder == waker.thread || !is_awaiting(holder)) && may_jump(at, holder)) {
        link_latest(Link::Woken, false, sched_state.stack);
        return follow_waker(at, {begin, begin, sched_state.stack}, holder, floor);
      }
    } else if (gil_wait_.thread && sched_state.stack && timeline.awaited_in(*index).gil_holder != at.thread) {
      return pass_without_gil(at, begin);
    }

    const bool is_known = waker.kind == Waker::Kind::Thread;
    std::optional<WakerInference::WakeUp> wake_up;
    if (is_known) wake_up = {waker.thread, at.time};
    if (ends_here && waker.kind == Waker::Kind::Unknown)
      wake_up = inference_.likely_wake_up(at.thread, timeline.entries[*index], at.time);
    if (wake_up && wake_up->time > begin && may_jump(at, wake_up->waker)) {
      if (wake_up->time < at.time) add_piece(at, wake_up->time, {sched_state.stack, Activity::Runnable});
      link_latest(Link::Woken, !is_known, sched_state.stack);
      return follow_waker({at.thread, wake_up->time},
                          {begin, std::max(floor, first_attempt(timeline, *index, floor)), sched_state.stack},
                          wake_up->waker, floor);
    }
    if (gil_wait_.thread && is_for_gil) return pass_without_gil(at, begin);
    PathStep& piece = add_piece(at, begin, sched_state);
    piece.ended_by = is_known ? Waker{} : waker;
    piece.object = timeline.awaited_in(*index).object;
    return {at.thread, begin};
  }

  // The thread that had the GIL at another moment did not have it here, and who did is unknown.
  Place pass_without_gil(Place at, Timestamp begin) {
    add_piece({gil_wait_.thread, at.time}, begin, {gil_wait_.stack, Activity::Waiting, WaitKind::Lock})
        .gil_waiter = {};
    return {at.thread, begin};
  }

  // Faulty records could make threads wake each other in a circle, all at one instant.
  bool may_jump(Place from, ThreadId to) {
    jumps_ = from.time == jumped_at_ ? jumps_ + 1 : 1;
    jumped_at_ = from.time;
    return to && to != from.thread && jumps_ < kMostAwaitingThreads &&
           awaiting_.size() < kMostAwaitingThreads;
  }

  // What the waker did before the wait began counts only if it leads back to the waiting side.
  Place follow_waker(Place at, const Wait& wait, ThreadId waker, Timestamp floor) {
    const Duration length = at.time - wait.first_attempt;
    const bool is_brief = length < kBriefWait && is_negligible(length, at.time - floor) && wait.begin > floor;
    const bool looks_ahead = may_look_ahead() && !is_brief && !waits_for_mutex(state_, wait.stack);
    const std::size_t later_pieces = pieces_.size();
    const GilWait outer = gil_wait_;
    if (!outer.thread && waits_for_gil(state_, wait.stack)) gil_wait_ = {at.thread, wait.stack};
    const Place reached = walk_for(at.thread, {waker, at.time}, looks_ahead ? floor : wait.first_attempt);
    gil_wait_ = outer;
    const bool is_connected = reached.thread == at.thread || is_origin_or_awaiting(reached.thread);
    if (wait.begin == floor || (is_connected && (looks_ahead || reached.time > wait.first_attempt)))
      return reached;
    // Nothing proves that the earlier attempts were for the same thread.
    if (wait.first_attempt < wait.begin && later_pieces > 0)
      pieces_[later_pieces - 1].link_is_inferred = true;
    discard_before(wait.first_attempt);
    link_latest(Link::Awaited);
    return {at.thread, wait.first_attempt};
  }

  Place pass_stretch(Place at, Timestamp begin, const SchedulerState& sched_state, Timestamp floor) {
    const Timeline::TakeUp* take_up = take_up_within(at, begin, floor);
    if (take_up != nullptr) begin = take_up->time;
    add_piece(at, begin, sched_state);
    return take_up != nullptr ? follow_hand_off(at.thread, *take_up, floor) : Place{at.thread, begin};
  }

  const Timeline::TakeUp* take_up_within(Place at, Timestamp begin, Timestamp floor) const {
    const bool is_the_frame = !question_.is_asynchronous && at.thread == question_.thread;
    if (is_queued_ || is_the_frame || !may_look_ahead() || hand_offs_ >= kMostNestedHandOffs) return nullptr;
    const auto& take_ups = timelines_.of(at.thread).take_ups;
    const std::size_t after = take_ups.partition_point([&](const auto& each) { return each.time < at.time; });
    if (after == 0) return nullptr;
    const Timeline::TakeUp& latest = take_ups[after - 1];
    return latest.time >= begin && latest.handed_off_at >= floor ? &latest : nullptr;
  }

  // The time that the call spent queued goes to whatever its thread did instead.
  Place follow_hand_off(ThreadId thread, const Timeline::TakeUp& take_up, Timestamp floor) {
    is_queued_ = true;
    const Place taken{thread, take_up.time};
    Place reached = take_up.from == thread ? walk(taken, take_up.handed_off_at)
                                           : walk_for(take_up.from, taken, take_up.handed_off_at);
    is_queued_ = false;
    if (reached.time == take_up.handed_off_at) {
      link_latest(Link::HandedOff);
      reached.thread = take_up.from;
    }
    ++hand_offs_;
    reached = walk(reached, floor);
    --hand_offs_;
    if (is_origin_or_awaiting(reached.thread)) return reached;
    discard_before(take_up.time);
    link_latest(Link::SameThread);
    return taken;
  }

  PathStep& add_piece(Place at, Timestamp begin, const SchedulerState& sched_state) {
    return pieces_.emplace_back(PathStep{.thread = at.thread,
                                         .state = sched_state.activity,
                                         .begin = begin,
                                         .end = at.time,
                                         .stack = sched_state.stack,
                                         .kind = sched_state.kind,
                                         .is_queued = is_queued_,
                                         .gil_waiter = gil_wait_.thread});
  }

  void discard_before(Timestamp time) {
    for (++discarded_; !pieces_.empty() && pieces_.back().end <= time; ++discarded_) pieces_.pop_back();
    if (!pieces_.empty()) pieces_.back().begin = time;
  }

  const Snapshot& state_;
  const Timelines& timelines_;
  const PathQuestion& question_;
  WakerInference inference_;
  std::vector<PathStep> pieces_;    // the last one first
  std::vector<ThreadId> awaiting_;  // the threads that the walk has jumped away from, as a stack
  std::size_t discarded_ = 0;
  std::size_t hand_offs_ = 0;
  std::size_t jumps_ = 0;
  Timestamp jumped_at_;
  bool is_queued_ = false;
  GilWait gil_wait_;  // the outermost that the walk has jumped away from
};

}  // namespace

StackId stack_within(const Snapshot& state, ThreadId thread, const Timeline& timeline, std::size_t index,
                     Timestamp since) {
  const Timeline::Entry& entry = timeline.entries[index];
  const bool was_woken = index > 0 && timeline.entries[index - 1].sched_state.activity == Activity::Waiting;
  if (entry.sched_state.activity != Activity::Runnable || was_woken) return entry.sched_state.stack;
  const StoredSample* sample = last_sample_of(state, thread, entry.time);
  return sample != nullptr && sample->time > since ? entry.sched_state.stack : StackId{};
}

std::vector<PathStep> walk_back(const Snapshot& state, const Timelines& timelines,
                                const PathQuestion& question) {
  return PathWalk(state, timelines, question).pieces();
}

}  // namespace rsvp
