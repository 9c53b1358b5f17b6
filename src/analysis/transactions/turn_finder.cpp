#include "analysis/transactions/turn_finder.h"

#include <algorithm>

#include "analysis/transactions/transaction_statistics.h"
#include "analysis/waits/wait_purpose.h"
#include "analysis/wording/path_wording.h"

namespace rsvp {
namespace {

// A tool that polls a few times and then gets on with its work does not live in a loop.
constexpr std::size_t kFewestTurns = 4;
constexpr Duration kShortestLoopLife = std::chrono::milliseconds(300);
constexpr std::size_t kPollsThatMakeALoop = 8;
constexpr std::size_t kLatestTurns = 16;
// A shorter turn is not searched for ends within it.
constexpr Duration kBriefTurn = std::chrono::milliseconds(2);
constexpr std::size_t kDeepestCallInPoll = 6;

}  // namespace

class TurnFinder::Round {
 public:
  Round(TurnFinder& finder, const Snapshot& state, const Timelines& timelines,
        std::vector<TransactionKind>& kinds)
      : finder_(finder), state_(state), timelines_(timelines), kinds_(kinds) {}

  void add(const SettledEntries& settled) {
    const Timeline& timeline = timelines_.of(thread_ = settled.thread);
    const auto known = finder_.loops_.find(thread_);
    loop_ = known != finder_.loops_.end() ? &known->second : nullptr;
    for (std::size_t i = settled.begin; i < settled.end; ++i) {
      const Timeline::Entry& entry = timeline.entries[i];
      if (entry.sched_state.activity == Activity::Unknown && loop_ != nullptr) loop_->turn_began.reset();
      if (entry.sched_state.activity != Activity::Waiting) continue;
      look_for_loop(entry);
      if (loop_ == nullptr || !is_between_turns(entry)) continue;
      end_turn(entry.time);
      begin_turn(timeline.end_of(i));
    }
    if (loop_ == nullptr) return;
    if (timeline.ended_at && settled.end == timeline.entries.size()) {
      finder_.loops_.erase(thread_);
      finder_.in_turn_.erase(thread_);
    } else if (loop_->turn_began) {
      finder_.in_turn_.insert(thread_);
    }
  }

  // Looks at the entry that has not ended yet. False if the thread is in no turn.
  bool go_on(ThreadId thread) {
    loop_ = &finder_.loops_.at(thread_ = thread);
    const Timeline& timeline = timelines_.of(thread);
    const Timestamp now = state_.caught_up_at;
    if (!loop_->turn_began || timeline.settled >= timeline.entries.size()) return false;
    const Timeline::Entry& entry = timeline.entries[timeline.settled];
    if (entry.sched_state.activity == Activity::Unknown) return false;
    if (entry.sched_state.activity == Activity::Waiting && is_between_turns(entry)) {
      // Its stack may be still to come.
      if (!entry.sched_state.stack) return now - entry.time < std::chrono::seconds(1);
      end_turn(entry.time);
      return false;
    }
    split_turn(now);
    const Duration age = now - *loop_->turn_began;
    if (age > kShortestLoopLife && loop_->is_established) {
      if (!loop_->kind && age > fence()) make_kind();
      if (loop_->kind) found.unfinished.push_back({loop_->kind, thread, *loop_->turn_began});
    }
    return true;
  }

  Found found;

 private:
  // Go's threads take turns to poll, a driver polls for the display, and Python for each socket with a
  // timeout.
  bool is_poll(const SchedulerState& wait) const {
    const StackId caller = wait.stack ? state_[wait.stack].parent : StackId{};
    return wait.kind == WaitKind::Event && caller && state_[caller].location >= kFirstLocation &&
           state_.class_of(state_[wait.stack].location).polls_events &&
           state_.runtime_of(state_[state_[caller].location].module) != Runtime::Go &&
           (state_.class_of(state_[wait.stack].location).polls_many ||
            (!has_function_that(&FunctionClass::interprets_python, state_, wait.stack) &&
             !has_function_that(&FunctionClass::is_script, state_, wait.stack))) &&
           !has_function_that(&FunctionClass::waits_for_display, state_, wait.stack) &&
           !has_function_that(&FunctionClass::waits_for_reply, state_, wait.stack);
  }

  // Nothing for a stack that lacks its outer frames.
  std::optional<std::size_t> depth_of(StackId stack) const {
    std::size_t depth = 0;
    for (; stack; stack = state_[stack].parent, ++depth) {
      if (state_[stack].location < kFirstLocation) return std::nullopt;
    }
    return depth;
  }

  void look_for_loop(const Timeline::Entry& wait) {
    const StackId stack = wait.sched_state.stack;
    if ((loop_ != nullptr && stack == loop_->last_stack) || !is_poll(wait.sched_state)) return;
    const LocationId caller = state_[state_[stack].parent].location;
    const std::size_t depth = depth_of(stack).value_or(loop_ != nullptr ? loop_->depth : SIZE_MAX);
    if (loop_ != nullptr && caller == loop_->caller) {
      loop_->last_stack = stack;
      loop_->depth = std::min(loop_->depth, depth);
      return;
    }
    // The place that was seen first may have been a part of the start-up.
    if (loop_ != nullptr && depth >= loop_->depth &&
        (loop_->is_established || ++loop_->other_polls < kPollsThatMakeALoop))
      return;
    loop_ = &(finder_.loops_[thread_] = {caller, depth, stack, wait.time});
  }

  // When in doubt a wait ends the turn, which can only hide a stall. The threads of a pool take turns to
  // poll, and meanwhile wait on a condition that is no deeper in the stack.
  bool is_between_turns(const Timeline::Entry& entry) const {
    const SchedulerState& wait = entry.sched_state;
    if (wait.kind == WaitKind::Stream && has_just_replied(entry.time)) return true;
    if (!wait.stack || wait.stack == loop_->last_stack) return true;
    if (wait.kind != WaitKind::Event && (wait.kind != WaitKind::Lock || waits_for_mutex(state_, wait.stack)))
      return false;
    const StackId caller = state_[wait.stack].parent;
    return (caller && state_[caller].location == loop_->caller) ||
           depth_of(wait.stack).value_or(0) <= loop_->depth;
  }

  // A thread that then blocks on a socket awaits its client's next request.
  bool has_just_replied(Timestamp time) const {
    const auto& marks = timelines_.of(thread_).socket_marks;
    const std::size_t next = marks.partition_point([time](const auto& mark) { return mark.time <= time; });
    return next > 0 && marks[next - 1].kind == Timeline::SocketMark::Kind::Reply &&
           marks[next - 1].time >= loop_->turn_began;
  }

  void begin_turn(Timestamp time) {
    loop_->turn_began = loop_->searched_until = time;
    loop_->other_polls = 0;
  }

  void end_turn(Timestamp time) {
    if (!loop_->turn_began) return;
    split_turn(time);
    add_turn({*loop_->turn_began, time});
    loop_->turn_began.reset();
  }

  bool shows_poll(StackId stack) const {
    for (std::size_t i = 0; stack && i < kDeepestCallInPoll; ++i, stack = state_[stack].parent) {
      if (state_[stack].location == loop_->caller) return true;
    }
    return false;
  }

  void split_turn(Timestamp until) {
    if (until - *loop_->turn_began < kBriefTurn) return;
    const Timestamp from = std::exchange(loop_->searched_until, until);
    // Each is a time by which the loop had polled, and one at which it had not yet.
    std::vector<TimeRange> polls;
    const auto& samples = state_.cpu.recent;
    for (std::size_t i = first_after(samples, from); i < samples.size() && samples[i].time <= until; ++i) {
      if (samples[i].thread == thread_ && shows_poll(samples[i].stack))
        polls.push_back({samples[i].time, samples[i].time});
    }
    const auto& marks = timelines_.of(thread_).socket_marks;
    for (std::size_t i = marks.partition_point([from](const auto& mark) { return mark.time <= from; });
         i < marks.size() && marks[i].time <= until; ++i) {
      if (marks[i].kind == Timeline::SocketMark::Kind::FirstRead)
        polls.push_back({marks[i].time - std::chrono::milliseconds(marks[i].queued_ms), marks[i].time});
    }
    std::ranges::sort(polls, {}, &TimeRange::until);
    for (const TimeRange& poll : polls) {
      if (poll.after <= *loop_->turn_began || poll.until == until) continue;
      add_turn({*loop_->turn_began, poll.until});
      loop_->turn_began = poll.until;
    }
  }

  Duration fence() const {
    LengthHistogram all = loop_->earlier;
    for (const TimeRange& turn : loop_->latest) all.add(turn.length());
    return stall_fence(all);
  }

  void add_turn(const TimeRange& turn) {
    if (loop_->kind)
      return found.finished.push_back({loop_->kind, {thread_, turn.after, turn.until, thread_}});
    loop_->latest.push_back(turn);
    const bool was_established = loop_->is_established;
    loop_->is_established |=
        loop_->latest.size() >= kFewestTurns && turn.until - loop_->found_at >= kShortestLoopLife;
    const Duration longest =
        was_established ? turn.length() : std::ranges::max(loop_->latest, {}, &TimeRange::length).length();
    if (loop_->is_established && longest > kShortestStall && longest > fence()) return make_kind();
    // A stall is kept until the loop has proved to be one.
    if (loop_->latest.size() <= kLatestTurns) return;
    const auto old = was_established ? loop_->latest.begin()
                                     : std::ranges::min_element(loop_->latest, {}, &TimeRange::length);
    loop_->earlier.add(old->length());
    loop_->latest.erase(old);
  }

  void make_kind() {
    loop_->kind = add_kind(kinds_, "event loop of " + pool_name(bare_thread_name(state_, thread_)),
                           TransactionSource::EventLoop);
    std::shared_ptr<const TransactionStatistics>& kept = kinds_[loop_->kind.value].statistics;
    auto sums =
        kept ? std::make_shared<TransactionStatistics>(*kept) : std::make_shared<TransactionStatistics>();
    sums->is_of_turns = true;
    sums->longest = std::max(sums->longest, loop_->earlier.quantile(1));
    sums->lengths.add(std::exchange(loop_->earlier, {}));
    kept = std::move(sums);
    for (const TimeRange& turn : std::exchange(loop_->latest, {})) add_turn(turn);
  }

  TurnFinder& finder_;
  const Snapshot& state_;
  const Timelines& timelines_;
  std::vector<TransactionKind>& kinds_;
  ThreadId thread_;
  Loop* loop_ = nullptr;  // that thread's
};

auto TurnFinder::catch_up(std::span<const SettledEntries> settled, const Snapshot& state,
                          const Timelines& timelines, std::vector<TransactionKind>& kinds) -> Found {
  // A poll can miss any number of waits.
  if (state.waits.tracing.source == WaitTracing::Source::Polling) return {};
  Round round(*this, state, timelines, kinds);
  for (const SettledEntries& each : settled) round.add(each);
  std::erase_if(in_turn_, [&](ThreadId thread) { return !round.go_on(thread); });
  return std::move(round.found);
}

void TurnFinder::forget_stacks() {
  for (auto& [thread, loop] : loops_) loop.last_stack = {};
}

}  // namespace rsvp
