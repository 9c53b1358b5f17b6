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

Timestamp first_idleness(const Snapshot& state, const Timeline& timeline, const TimeRange& time) {
  for (const std::size_t i : timeline.indices_in(time)) {
    if (may_be_idle(state, timeline.entries[i].sched_state))
      return std::max(time.after, timeline.entries[i].time);
  }
  return time.until;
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
  const auto give = [&](Timestamp end, RequestId owner, bool is_inferred) {
    end = std::min(end, time.until);
    if (end <= reached) return;
    const PathStep::Role role = owner == request ? Own : owner ? BehindRequest : BehindOtherWork;
    if (work.empty() || work.back().role != role || work.back().is_inferred != is_inferred)
      work.push_back({reached, end, role, is_inferred});
    work.back().end = reached = end;
  };

  const auto& marks = timeline.socket_marks;
  for (std::size_t next = marks.partition_point([&](const auto& mark) { return mark.time <= time.after; });
       reached < time.until; ++next) {
    const Timeline::SocketMark* after = next < marks.size() ? &marks[next] : nullptr;
    const Timestamp end = after != nullptr ? after->time : time.until;
    const bool is_write = after != nullptr && (after->kind == Kind::Call || after->kind == Kind::Reply);
    const RequestId written = is_write ? after->request : RequestId{};
    if (next > 0) {
      const Timeline::SocketMark& before = marks[next - 1];
      const bool has_turned = written && written != before.request;
      if (before.kind != Kind::Reply) {
        const auto wait = last_idle_wait(state, timeline, {before.time, end});
        give(wait ? std::min(end, timeline.end_of(*wait)) : end, before.request,
             before.is_inferred || (has_turned && !wait));
      } else if (has_turned) {
        give(first_idleness(state, timeline, {before.time, end}), written, true);
      }
    }
    give(end, written, !written || after->is_inferred);
  }
  return work;
}

}  // namespace rsvp
