#include "analysis/requests/request_walk.h"

#include <algorithm>

#include "analysis/paths/thread_process.h"
#include "analysis/requests/thread_work.h"
#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

constexpr int kMostNestedCalls = 16;

// Wake-ups alone do not give a request's path. An event loop is woken for any of its connections, and a busy
// one is not woken at all. So the path is cut into legs at the request's own uses of sockets:
//
//            arrives   read        call sent         reply arrives   read      written
//   request     |-queued-|--served--|------call-----------|--queued----|--served--|
//   callee                          |-queued-|--served----|
//
// walk_back() then explains each leg on its thread, and a call goes on as a request of the other server.
// Invariant: `pieces_` tile the time from the walk's position to the end of the request, the last one first.
class RequestWalk {
 public:
  RequestWalk(const Snapshot& state, const Timelines& timelines) : state_(state), timelines_(timelines) {}

  std::vector<PathStep> pieces(const PathQuestion& question) && {
    walk(question);
    std::ranges::reverse(pieces_);
    for (std::size_t i = 1; i < pieces_.size(); ++i) {
      if (pieces_[i].link == Link::SameThread && pieces_[i].thread != pieces_[i - 1].thread)
        pieces_[i].link = Link::Awaited;
    }
    return std::move(pieces_);
  }

 private:
  using Link = PathStep::Link;
  using Role = PathStep::Role;
  using Call = Timeline::Call;

  void walk(const PathQuestion& question) {
    const Timestamp read_at = std::clamp(question.read_at, question.begin, question.end);
    ThreadId thread = question.thread;
    Timestamp time = question.end;
    for (auto calls = calls_of(question.request, thread, {read_at, time}); !calls.empty();) {
      const Call& call = *calls.back();
      calls.pop_back();
      if (call.read_at > time) continue;
      const Timestamp sent_at = std::clamp(call.sent_at, read_at, call.read_at);
      const Timestamp arrived_at = std::clamp(call.arrived_at, sent_at, call.read_at);
      if (runs_for(question.request, thread, arrived_at)) continue;  // so it did not wait for this one

      const Timestamp woken_at = wake_up_after(thread, {arrived_at, call.read_at});
      add_serving(question.request, thread, thread, {call.read_at, time});
      add_work(question.request, thread, {woken_at, call.read_at});
      add_call(call, thread, {sent_at, woken_at});
      time = sent_at;
      if (std::exchange(thread, call.sender) != thread)
        calls = calls_of(question.request, thread, {read_at, time});
    }
    add_serving(question.request, question.origin, thread, {read_at, time});
    const Timestamp woken_at = wake_up_after(question.origin, {question.begin, read_at});
    add_work(question.request, question.origin, {woken_at, read_at});
    add_piece(question.origin, {question.begin, woken_at}, {.state = Activity::Runnable});
  }

  // By the arrival of their replies.
  std::vector<const Call*> calls_of(RequestId request, ThreadId thread, const TimeRange& time) const {
    const auto& all = timelines_.of(thread).calls;
    std::vector<const Call*> calls;
    for (std::size_t i = all.partition_point([&](const Call& call) { return call.read_at <= time.after; });
         i < all.size() && all[i].read_at <= time.until; ++i) {
      if (all[i].request == request) calls.push_back(&all[i]);
    }
    std::ranges::stable_sort(calls, {}, &Call::arrived_at);
    return calls;
  }

  bool runs_for(RequestId request, ThreadId thread, Timestamp time) const {
    const Timeline& timeline = timelines_.of(thread);
    const auto index = timeline.index_before(time);
    return index && timeline.entries[*index].sched_state.activity == Activity::Running &&
           is_all_own(work_between(state_, timeline, {time - Duration(1), time}, request));
  }

  static bool is_all_own(const std::vector<ThreadWork>& work) {
    return std::ranges::all_of(work, [](const ThreadWork& each) { return each.role == Role::Own; });
  }

  // Bytes wake their reader a moment after they arrive. That moment is not the sender's time.
  Timestamp wake_up_after(ThreadId thread, const TimeRange& time) const {
    const Timeline& timeline = timelines_.of(thread);
    const auto index = timeline.index_before(time.after + Duration(1));
    if (!index || timeline.entries[*index].sched_state.activity != Activity::Waiting) return time.after;
    const Timestamp end = std::min(timeline.end_of(*index), time.until);
    return end - time.after < kBriefWait ? end : time.after;
  }

  void add_piece(ThreadId thread, const TimeRange& time, PathStep piece) {
    if (time.until <= time.after) return;
    piece.thread = thread;
    piece.begin = time.after;
    piece.end = time.until;
    pieces_.push_back(std::move(piece));
  }

  void add_path(ThreadId origin, ThreadId thread, const ThreadWork& work) {
    if (work.end <= work.begin) return;
    std::vector<PathStep> path = walk_back(state_, timelines_, {thread, work.begin, work.end, origin, true});
    for (PathStep& piece : path | std::views::reverse) {
      piece.role = work.role;
      if (piece.is_behind()) piece.queued_on = thread;
      pieces_.push_back(std::move(piece));
    }
  }

  // For a time in which the request was ready for the thread.
  void add_work(RequestId request, ThreadId thread, const TimeRange& time) {
    const std::vector<ThreadWork> work = work_between(state_, timelines_.of(thread), time, request);
    for (const ThreadWork& each : work | std::views::reverse) add_path(thread, thread, each);
  }

  // Whatever a thread does before it reads a request is not for that one, but afterwards it may be.
  void add_serving(RequestId request, ThreadId first, ThreadId last, const TimeRange& time) {
    const std::vector<ThreadWork> work = work_between(state_, timelines_.of(last), time, request);
    const std::size_t later = pieces_.size();
    if (is_all_own(work)) {
      add_path(first, last, {time.after, time.until});
    } else {
      add_serving_among_others(request, first, last, time);
    }
    for (PathStep& piece : std::span(pieces_).subspan(later)) {
      const ThreadId server = piece.is_behind() ? piece.queued_on : piece.thread;
      piece.role_is_inferred = server == last && piece.role != Role::Pending &&
                               !is_negligible(inferred_time(work, piece), piece.length());
    }
  }

  static Duration inferred_time(std::span<const ThreadWork> work, const PathStep& piece) {
    Duration sum{};
    for (auto each = std::ranges::upper_bound(work, piece.begin, {}, &ThreadWork::end);
         each != work.end() && each->begin < piece.end; ++each) {
      if (each->is_inferred) sum += std::min(each->end, piece.end) - std::max(each->begin, piece.begin);
    }
    return sum;
  }

  // If the thread also found time to wait, then the request was not ready until that wait ended, and the
  // others did not delay it.
  void add_serving_among_others(RequestId request, ThreadId first, ThreadId last, const TimeRange& time) {
    const Timeline& timeline = timelines_.of(last);
    const auto wait = last_idle_wait(state_, timeline, time);
    if (!wait || timeline.entries[*wait].sched_state.kind == WaitKind::Stream)
      return add_work(request, last, time);

    Timestamp ready_at = std::min(time.until, timeline.end_of(*wait));
    const Waker waker = *wait + 1 < timeline.entries.size() ? timeline.entries[*wait + 1].waker : Waker{};
    if (waker.kind == Waker::Kind::Thread &&
        process_id_of(state_, waker.thread) == process_id_of(state_, last) &&
        is_all_own(work_between(state_, timeline, {ready_at, time.until}, request))) {
      ready_at = std::max(time.after, timeline.entries[*wait].time);
      add_path(first, last, {ready_at, time.until});
    } else {
      add_work(request, last, {ready_at, time.until});
    }
    const Timestamp left_at = end_of_first_work(request, first, {time.after, ready_at});
    add_piece(last, {left_at, ready_at},
              {.state = Activity::Waiting, .kind = WaitKind::Event, .role = Role::Pending});
    add_path(first, first, {time.after, left_at});
  }

  Timestamp end_of_first_work(RequestId request, ThreadId thread, const TimeRange& time) const {
    const Timeline& timeline = timelines_.of(thread);
    const std::vector<ThreadWork> work = work_between(state_, timeline, time, request);
    const auto other =
        std::ranges::find_if(work, [](const ThreadWork& each) { return each.role != Role::Own; });
    return first_idleness(state_, timeline, {time.after, other == work.end() ? time.until : other->begin});
  }

  void add_call(const Call& call, ThreadId reader, const TimeRange& time) {
    const Timeline& timeline = timelines_.of(reader);
    const auto index = timeline.index_before(time.until);
    const Timeline::Entry* wait = index ? &timeline.entries[*index] : nullptr;
    const bool was_blocked = wait != nullptr && wait->sched_state.activity == Activity::Waiting &&
                             reader == call.sender && wait->time <= time.after + time.length() / 2 &&
                             is_all_own(work_between(state_, timeline, time, call.request));
    const PathStep awaiting{
        .state = Activity::Waiting, .kind = WaitKind::Stream, .object = call.server, .role = Role::Call};

    PathQuestion callee = call.callee;
    if (callee.begin - time.after < kBriefWait) callee.begin = time.after;
    if (time.until - callee.end < kBriefWait) callee.end = time.until;
    if (callee.request && callee.begin < callee.end && depth_ < kMostNestedCalls) {
      add_piece(reader, {callee.end, time.until}, awaiting);
      link_latest(was_blocked ? wait->sched_state.stack : StackId{});
      ++depth_;
      walk(callee);
      --depth_;
      link_latest({});
      return add_piece(reader, {time.after, callee.begin}, awaiting);
    }
    if (!was_blocked) return add_piece(reader, time, awaiting);
    const std::size_t later = pieces_.size();
    add_path(reader, reader, {time.after, time.until});
    if (pieces_.size() > later && pieces_[later].thread == reader) pieces_[later].object = call.server;
  }

  void link_latest(StackId woken_in) {
    if (pieces_.empty()) return;
    pieces_.back().link = Link::Woken;
    pieces_.back().woken_in = woken_in;
  }

  const Snapshot& state_;
  const Timelines& timelines_;
  std::vector<PathStep> pieces_;
  int depth_ = 0;
};

}  // namespace

std::vector<PathStep> walk_request(const Snapshot& state, const Timelines& timelines,
                                   const PathQuestion& question) {
  return RequestWalk(state, timelines).pieces(question);
}

}  // namespace rsvp
