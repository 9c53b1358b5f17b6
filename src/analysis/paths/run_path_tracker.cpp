#include "analysis/paths/run_path_tracker.h"

#include <algorithm>

#include "analysis/paths/path_steps.h"
#include "analysis/paths/path_walk.h"
#include "analysis/paths/thread_process.h"
#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

// The end of a process can be reported 100 ms late, and a waker is inferred also from what it did next.
constexpr Duration kRunPathLag = 200ms;
// A process is reported as ended before it frees its memory and wakes its parent.
constexpr Duration kLongestExit = 1s;
// An exit ends all threads in no useful order, so the main thread's path counts unless another lived on.
constexpr Duration kExitOfThreads = 100ms;
// Every wait of the run is looked at, so the search for each waker must be short.
constexpr std::size_t kMostSearchedForRun = 128;

}  // namespace

// Follows the changes and samples of all threads, in order of time.
class RunPathTracker::Round {
 public:
  Round(RunPathTracker& tracker, const Snapshot& state, const Timelines& timelines)
      : tracker_(tracker),
        state_(state),
        timelines_(timelines),
        inference_(state, timelines, std::max(state.start, tracker.followed_until_), kMostSearchedForRun) {}

  void follow(const StoredSample& sample) {
    ThreadPath* thread = path_of(sample.thread);
    if (thread == nullptr || !thread->has_path || thread->activity == Activity::Waiting) return;
    thread->own.sampled += sample.weight;
    thread->sampled_since += sample.weight;
    // Multiples of the golden ratio spread evenly, however many of them are taken.
    thread->own.add_stack({++tracker_.samples_ * 0x9e3779b9U, sample.stack});
  }

  void follow(const ThreadChange& change) {
    ThreadPath* thread = path_of(change.thread);
    if (thread == nullptr) return;
    if (change.is_end) return end(*thread, change.time);
    if (!take_over_path(*thread, change)) advance(*thread, change.time, change.waker);
    thread->activity = change.to;
  }

  void end(ThreadPath& thread, Timestamp time) {
    advance(thread, time);
    thread.has_ended = true;
    tracker_.ended_.emplace_back(time, thread.thread);
    if (thread.process != kRootProcess || !thread.has_path) return;
    const auto lateness = [](const RootEnd& end) { return end.time + (end.is_main ? kExitOfThreads : 0ms); };
    const RootEnd end{thread.since, thread.is_main, share(thread)};
    if (!tracker_.root_end_ || lateness(end) > lateness(*tracker_.root_end_)) tracker_.root_end_ = end;
  }

 private:
  ThreadPath* path_of(ThreadId id) {
    if (const auto found = tracker_.threads_.find(id); found != tracker_.threads_.end())
      return &found->second;
    const Thread* thread = find_thread(state_, id);
    if (thread == nullptr) return nullptr;
    const bool is_main = state_.is_main(*thread);
    return &(tracker_.threads_[id] = {.thread = id,
                                      .process = thread->process,
                                      .is_main = is_main,
                                      .has_path = is_main && thread->process == kRootProcess,
                                      .since = state_.start});
  }

  // The wait that the thread is in. It has no kind or stack if its timeline has been trimmed since.
  Timeline::Entry wait_of(const ThreadPath& thread) const {
    const Timeline& timeline = timelines_.of(thread.thread);
    const auto index = timeline.index_before(thread.since + Duration(1));
    return {thread.since, index ? timeline.entries[*index].sched_state : SchedulerState{}};
  }

  // Lengthens the thread's path by what the thread did itself.
  void advance(ThreadPath& thread, Timestamp time, const Waker& ended_by = {}) {
    if (time <= thread.since) return;
    const Duration length = time - thread.since;
    const Activity activity =
        activity_given_samples(thread.activity, length, std::exchange(thread.sampled_since, {}));
    if (thread.has_path) thread.own.add_piece(activity, thread.since, time);
    if (activity == Activity::Running) thread.ran_here += length;
    if (activity == Activity::Unknown) thread.unexplained += length;
    if (activity == Activity::Waiting) {
      const SchedulerState wait = wait_of(thread).sched_state;
      thread.waited += length;
      if (ended_by.kind == Waker::Kind::Unknown && wait.kind != WaitKind::Sleep &&
          wait.kind != WaitKind::Disk)
        thread.unexplained += length;
      if (thread.has_path && length > thread.own.longest_wait.length)
        thread.own.longest_wait = {length, wait.kind, wait.stack, ended_by};
    }
    thread.since = time;
  }

  // Puts all of the thread's path into the tree.
  StepTree::NodeId share(ThreadPath& thread) {
    if (thread.own.length() > Duration{}) {
      thread.own.thread = thread.thread;
      thread.shared = tracker_.tree_.extend(thread.shared, thread.process, std::exchange(thread.own, {}));
    }
    return thread.shared;
  }

  // False if the change is no wake-up or creation by a known thread, or if the thread keeps its own path.
  bool take_over_path(ThreadPath& thread, const ThreadChange& change) {
    const Waker::Kind kind = change.waker.kind;
    const bool was_waiting = thread.activity == Activity::Waiting;
    std::optional<WakerInference::WakeUp> wake_up;
    if (kind == Waker::Kind::Creator || (kind == Waker::Kind::Thread && was_waiting)) {
      wake_up = {change.waker.thread, change.time};
    } else if (kind == Waker::Kind::Unknown && was_waiting && change.to != Activity::Unknown) {
      wake_up = inference_.likely_wake_up(thread.thread, wait_of(thread), change.time);
    }
    const auto found = wake_up ? tracker_.threads_.find(wake_up->waker) : tracker_.threads_.end();
    if (found == tracker_.threads_.end() || !found->second.has_path || &found->second == &thread)
      return false;
    ThreadPath& waker = found->second;
    advance(waker, wake_up->time);
    if (was_waiting && thread.has_path && keeps_own_path(thread, waker, change.time - thread.since)) {
      thread.waited_here += change.time - thread.since;
      return false;
    }

    thread.shared = share(waker);
    thread.own = {.inferred_links = kind == Waker::Kind::Unknown ? 1U : 0U};
    thread.has_path = true;
    thread.waited = waker.waited;
    thread.unexplained = waker.unexplained;
    thread.ran_here = thread.waited_here = thread.sampled_since = {};
    // After an inferred waker last ran, its exit may have gone on, or this thread may have lacked a CPU.
    thread.own.add_piece(Activity::Unknown, waker.since, change.time);
    thread.since = std::max(waker.since, change.time);
    return true;
  }

  // Taking over a path discards the thread's own. That is wrong if the wait is negligible beside the work
  // that would be lost, which happens in two ways:
  //
  // - A busy thread stops for a moment, or at a mutex. What the waker did earlier has nothing to do with it.
  // - The waker has mostly waited. In one process, that is a helper which polls until it is told to end. In
  //   another, sleeping may well be its job, so only the waits count whose wakers may have been missed.
  bool keeps_own_path(const ThreadPath& thread, const ThreadPath& waker, Duration wait) const {
    const Duration idler_by = thread.process == waker.process ? waker.waited - thread.waited
                                                              : waker.unexplained - thread.unexplained;
    return is_negligible(wait, idler_by) ||
           (is_negligible(thread.waited_here + wait, thread.ran_here) &&
            (wait < kBriefWait || waits_for_mutex(state_, wait_of(thread).sched_state.stack)));
  }

  RunPathTracker& tracker_;
  const Snapshot& state_;
  const Timelines& timelines_;
  WakerInference inference_;
};

void RunPathTracker::catch_up(Timestamp until, const Snapshot& state, Timelines& timelines) {
  // Stable, since changes at one instant arrive in the order in which they caused each other.
  std::vector<ThreadChange> fresh = timelines.take_changes();
  if (!std::ranges::is_sorted(fresh, {}, &ThreadChange::time))
    std::ranges::stable_sort(fresh, {}, &ThreadChange::time);
  const auto middle = changes_.insert(changes_.end(), fresh.begin(), fresh.end());
  std::ranges::inplace_merge(changes_, middle, {}, &ThreadChange::time);
  follow_until(until - kRunPathLag, state, timelines);
}

void RunPathTracker::follow_until(Timestamp until, const Snapshot& state, const Timelines& timelines) {
  Round round(*this, state, timelines);
  const auto& samples = state.cpu.recent;
  std::size_t next_sample = first_after(samples, followed_until_);
  const auto follow_samples = [&](Timestamp time) {
    for (; next_sample < samples.size() && samples[next_sample].time <= time; ++next_sample)
      round.follow(samples[next_sample]);
  };
  const auto due = std::ranges::upper_bound(changes_, until, {}, &ThreadChange::time);
  for (auto change = changes_.begin(); change != due; ++change) {
    follow_samples(change->time);
    round.follow(*change);
    for (; !ended_.empty() && ended_.front().first < change->time - kLongestExit; ended_.pop_front())
      threads_.erase(ended_.front().second);
    if (tree_.should_compact()) compact(state);
  }
  follow_samples(until);
  changes_.erase(changes_.begin(), due);
  followed_until_ = until;
}

void RunPathTracker::compact(const Snapshot& state) {
  std::vector<StepTree::NodeId*> ends;
  std::unordered_set<ProcessId> living;
  for (auto& [id, thread] : threads_) {
    ends.push_back(&thread.shared);
    living.insert(thread.process);
  }
  if (root_end_) ends.push_back(&root_end_->path);
  tree_.compact(ends, living, state);
}

std::shared_ptr<const RunPath> RunPathTracker::finish(Timestamp until, const Snapshot& state,
                                                      const Timelines& timelines) && {
  if (!changes_.empty()) until = std::max(until, changes_.back().time);
  follow_until(until, state, timelines);
  ThreadPath* living = nullptr;
  const auto rank = [](const ThreadPath& thread) { return std::pair(!thread.is_main, thread.thread); };
  for (auto& [id, thread] : threads_) {
    if (thread.process != kRootProcess || thread.has_ended || !thread.has_path) continue;
    if (living == nullptr || rank(thread) < rank(*living)) living = &thread;
  }
  if (living != nullptr) Round(*this, state, timelines).end(*living, until);
  if (!root_end_ || !root_end_->path) return nullptr;
  auto path = std::make_shared<RunPath>(std::move(tree_).take_path(root_end_->path, state));
  path->begin = state.start;
  path->end = root_end_->time;
  return path;
}

void RunPathTracker::add_threads_in_use(std::unordered_set<ThreadId>& threads) const {
  tree_.add_threads_in_use(threads);
  for (const auto& [id, thread] : threads_) {
    threads.insert(id);
    add_threads_of(thread.own, threads);
  }
}

void RunPathTracker::move_stacks(const StackMove& move) {
  tree_.move_stacks(move);
  for (auto& [id, thread] : threads_) thread.own.move_stacks(move);
}

}  // namespace rsvp
