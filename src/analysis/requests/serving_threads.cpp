#include "analysis/requests/serving_threads.h"

#include <algorithm>

#include "analysis/requests/thread_work.h"

namespace rsvp {

bool ServingThreads::is_being_served(const Request& request, Timestamp now) const {
  const auto serving = serving_.find(request.served_by);
  return serving != serving_.end() && serving->second.request.id == request.span.request &&
         timelines_.of(request.served_by).ended_at.value_or(now) >= now &&
         !end_of_idleness(request, request.served_by, {serving->second.since, now});
}

// A wait in another place than the one where the thread awaited the request is part of serving it.
std::optional<Timestamp> ServingThreads::end_of_idleness(const Request& request, ThreadId thread,
                                                         const TimeRange& time) const {
  const Timeline& timeline = timelines_.of(thread);
  const auto wait = last_idle_wait(state_, timeline, time);
  if (!wait) return std::nullopt;
  const StackId place = timeline.entries[*wait].sched_state.stack;
  const StackId usual =
      thread == request.span.origin ? idle_stack_before(state_, timelines_, request.span) : StackId{};
  if (usual && place && usual != place && time.length() < kLongestWaitWithinReply) return std::nullopt;
  return std::min(timeline.end_of(*wait), time.until);
}

bool ServingThreads::has_gone_back(const Request& request, Timestamp now) const {
  const Timeline& timeline = timelines_.of(request.served_by);
  const auto wait = last_idle_wait(state_, timeline, {serving_.at(request.served_by).since, now});
  if (!wait) return false;
  const SchedulerState& present = timeline.entries[*wait].sched_state;
  const StackId usual = idle_stack_before(state_, timelines_, request.span);
  if (usual && present.stack) return usual == present.stack;
  return !request.awaits_call || present.kind != WaitKind::Stream;
}

bool ServingThreads::has_paused(const Request& request, const SocketUse& write) const {
  if (serving_.at(write.thread).request.id != request.span.request) return true;
  const Timeline& timeline = timelines_.of(write.thread);
  return std::ranges::any_of(timeline.indices_in({request.span.end, write.time}), [&](std::size_t i) {
    const SchedulerState& sched_state = timeline.entries[i].sched_state;
    return sched_state.activity == Activity::Waiting && sched_state.kind != WaitKind::Disk;
  });
}

Duration ServingThreads::time_left_alone(const Request& request, const SocketUse& write) const {
  TimeRange pause{std::max(request.span.end, request.last_read), write.time};
  if (pause.length() < kLeastPause) return {};
  const Serving& serving = serving_.at(write.thread);
  if (serving.request.id == request.span.request) {
    pause.after = serving.since;
  } else if (request.state == Request::State::Answered) {
    return pause.length();
  }
  return end_of_idleness(request, write.thread, pause).value_or(pause.after) - pause.after;
}

bool ServingThreads::is_published(const Request& request, const SocketUse& write) const {
  using Mark = Timeline::SocketMark;
  const Timeline& timeline = timelines_.of(write.thread);
  const auto wait = last_idle_wait(state_, timeline, {request.span.end, write.time});
  if (!wait || serving_.at(write.thread).request.id == request.span.request) return false;
  const auto& marks = timeline.socket_marks;
  const std::size_t first =
      marks.partition_point([&](const Mark& mark) { return mark.time <= timeline.entries[*wait].time; });
  return first < marks.size() && marks[first].kind == Mark::Kind::FirstRead;
}

}  // namespace rsvp
