#include "analysis/segments/wake_up.h"

#include "analysis/paths/likely_waker.h"
#include "analysis/waits/wait_aggregator.h"

namespace rsvp {
namespace {

bool is_wait(const Timeline& timeline, std::size_t index) {
  return timeline.entries[index].sched_state.activity == Activity::Waiting;
}

// None if the thread's state was unknown in between.
std::optional<std::size_t> last_wait_before(const Timeline& timeline, Timestamp time) {
  const auto latest = timeline.index_before(time);
  for (std::size_t i = latest ? *latest + 1 : 0; i-- > 0;) {
    if (is_wait(timeline, i)) return i;
    if (timeline.entries[i].sched_state.activity == Activity::Unknown) break;
  }
  return std::nullopt;
}

std::optional<std::size_t> longest_wait_in(const Timeline& timeline, const TimeRange& range) {
  std::optional<std::size_t> longest;
  Duration most{};
  for (const std::size_t i : timeline.indices_in(range)) {
    const Duration time = range.overlap_with({timeline.entries[i].time, timeline.end_of(i)});
    if (!is_wait(timeline, i) || time <= most) continue;
    most = time;
    longest = i;
  }
  return longest;
}

void describe_waker(const SegmentSource& source, EndedWait& wait) {
  const Timeline& timeline = source.timelines().of(wait.waker.thread);
  const std::optional<std::size_t> own_wait = last_wait_before(timeline, wait.woken_at);
  const Timestamp awake_since =
      own_wait ? std::min(wait.woken_at, timeline.end_of(*own_wait)) : source.snapshot().start;
  const StoredSample* sample = last_sample_of(source.snapshot(), wait.waker.thread, wait.woken_at);
  if (sample != nullptr && sample->time > awake_since) {
    wait.waker_stack = sample->stack;
    wait.waker_seen_at = sample->time;
  } else if (own_wait) {
    wait.waker_stack = timeline.entries[*own_wait].sched_state.stack;
    wait.waker_seen_at = awake_since;
    wait.waker_had_waited = true;
  }
  wait.waker_time = {wait.time.length() > Duration{} ? wait.time.after : awake_since, wait.woken_at};
  if (const auto index = source.snapshot().index_of(wait.waker.thread))
    wait.waker_time.after =
        std::max(wait.waker_time.after, source.life_of(source.snapshot().threads[*index]).after);
  wait.waker_time.after = std::min(wait.waker_time.after, wait.woken_at - Duration(1));
}

}  // namespace

std::optional<EndedWait> main_wait_in(const SegmentSource& source, ThreadId thread, const TimeRange& range) {
  const Timeline& timeline = source.timelines().of(thread);
  std::optional<std::size_t> index = longest_wait_in(timeline, range);
  if (!index) index = last_wait_before(timeline, range.until);

  EndedWait wait{.thread = thread};
  if (index) {
    const Timeline::Entry& entry = timeline.entries[*index];
    wait.is_over = *index + 1 < timeline.entries.size();
    wait.woken_at = std::min(timeline.end_of(*index), source.snapshot().now);
    wait.time = {entry.time, wait.woken_at};
    wait.state = entry.sched_state;
    if (wait.is_over) wait.waker = timeline.entries[*index + 1].waker;
    const bool is_open_question = wait.is_over && wait.waker.kind == Waker::Kind::Unknown;
    WakerInference inference(source.snapshot(), source.timelines(), entry.time);
    if (const auto likely =
            is_open_question ? inference.likely_wake_up(thread, entry, wait.woken_at) : std::nullopt) {
      wait.waker = {Waker::Kind::Thread, likely->waker};
      wait.woken_at = likely->time;
      wait.is_inferred = true;
    }
  } else if (!timeline.entries.empty() && timeline.entries.front().waker.kind == Waker::Kind::Creator) {
    wait.woken_at = timeline.entries.front().time;
    wait.time = {wait.woken_at, wait.woken_at};
    wait.waker = timeline.entries.front().waker;
  } else {
    return std::nullopt;
  }
  if (wait.waker.thread) describe_waker(source, wait);
  return wait;
}

}  // namespace rsvp
