#include "analysis/requests/thread_work.h"

#include <algorithm>

#include "analysis/waits/wait_purpose.h"

namespace rsvp {

std::optional<std::size_t> last_idle_wait(const Snapshot& state, const Timeline& timeline,
                                          const TimeRange& time) {
  for (const std::size_t i : timeline.indices_in(time) | std::views::reverse) {
    if (may_be_idle(state, timeline.entries[i].sched_state)) return i;
  }
  return std::nullopt;
}

StackId idle_stack_before(const Snapshot& state, const Timelines& timelines, const PathQuestion& request) {
  const Timeline& timeline = timelines.of(request.origin);
  const auto wait = last_idle_wait(state, timeline, {request.begin - Duration(1), request.read_at});
  if (!wait || timeline.entries[*wait].time > request.begin) return {};
  const Timeline::Entry& entry = timeline.entries[*wait];
  return entry.own_or_lent_stack();
}

std::vector<ThreadWork> work_between(const Snapshot& state, const Timeline& timeline, const TimeRange& time,
                                     RequestId request) {
  using Kind = Timeline::SocketMark::Kind;
  using enum PathStep::Role;
  std::vector<ThreadWork> work;
  Timestamp reached = time.after;
  const auto give = [&](Timestamp end, RequestId owner) {
    end = std::min(end, time.until);
    if (end <= reached) return;
    const PathStep::Role role = owner == request ? Own : owner ? BehindRequest : BehindOtherWork;
    if (work.empty() || work.back().role != role) work.push_back({reached, end, role});
    work.back().end = reached = end;
  };

  const auto& marks = timeline.socket_marks;
  for (std::size_t next = marks.partition_point([&](const auto& mark) { return mark.time <= time.after; });
       reached < time.until; ++next) {
    const Timeline::SocketMark* after = next < marks.size() ? &marks[next] : nullptr;
    const Timestamp end = after != nullptr ? after->time : time.until;
    if (next > 0 && marks[next - 1].kind != Kind::Reply) {
      const auto wait = last_idle_wait(state, timeline, {marks[next - 1].time, end});
      give(wait ? std::min(end, timeline.end_of(*wait)) : end, marks[next - 1].request);
    }
    const bool is_write = after != nullptr && (after->kind == Kind::Call || after->kind == Kind::Reply);
    give(end, is_write ? after->request : RequestId{});
  }
  return work;
}

}  // namespace rsvp
