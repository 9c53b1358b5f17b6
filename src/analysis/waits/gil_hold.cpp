#include "analysis/waits/gil_hold.h"

#include <algorithm>

#include "analysis/paths/thread_process.h"
#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostEntriesUntilRetry = 8;
constexpr Duration kLongestRunUntilRetry = std::chrono::microseconds(200);

// If the thread left that wait for the GIL only to wait for it again, the index of the second wait.
std::optional<std::size_t> retry_after(const Snapshot& state, const Timeline& timeline, std::size_t index) {
  const std::size_t end = std::min(timeline.entries.size(), index + 1 + kMostEntriesUntilRetry);
  Duration ran{};
  for (std::size_t next = index + 1; next < end && ran <= kLongestRunUntilRetry; ++next) {
    const Timeline::Entry& entry = timeline.entries[next];
    const StackId stack = entry.own_or_lent_stack();
    if (entry.sched_state.activity == Activity::Waiting)
      return !stack || waits_for_gil(state, stack) ? std::optional(next) : std::nullopt;
    if (entry.sched_state.activity == Activity::Running && next + 1 < end)
      ran += timeline.end_of(next) - entry.time;
  }
  return std::nullopt;
}

// glibc's condition variables can make one waiter wake another, although it never gets the lock.
bool is_between_attempts(const Snapshot& state, const Timeline& timeline, Timestamp time) {
  const std::size_t end = timeline.index_before(time).value_or(0);
  const auto wait = gil_wait_before(state, timeline, end);
  return wait && retry_after(state, timeline, *wait) > end;
}

Timestamp on_cpu_since(const Timeline& timeline, Timestamp time) {
  const auto index = timeline.index_before(time);
  return index ? timeline.entries[*index].time : Timestamp{};
}

}  // namespace

std::optional<std::size_t> gil_wait_before(const Snapshot& state, const Timeline& timeline,
                                           std::size_t index) {
  for (std::size_t i = index; i-- > index - std::min(index, kMostEntriesUntilRetry);) {
    if (timeline.entries[i].sched_state.activity == Activity::Waiting)
      return waits_for_gil(state, timeline.entries[i].own_or_lent_stack()) ? std::optional(i) : std::nullopt;
  }
  return std::nullopt;
}

void add_gil_releases(std::span<const SettledEntries> settled, const Timelines& timelines, std::size_t limit,
                      Snapshot& state) {
  std::vector<GilRelease> found;
  for (const SettledEntries& ended : settled) {
    const auto& entries = timelines.of(ended.thread).entries;
    for (std::size_t i = ended.begin; i < ended.end && i + 1 < entries.size(); ++i) {
      const Timeline::Entry& woken = entries[i + 1];
      if (woken.waker.kind == Waker::Kind::Thread && waits_for_gil(state, entries[i].own_or_lent_stack()) &&
          !is_between_attempts(state, timelines.of(woken.waker.thread), woken.time))
        found.push_back({woken.time, woken.waker.thread, process_id_of(state, ended.thread)});
    }
  }
  std::ranges::sort(found, {}, &GilRelease::time);
  auto& releases = state.waits.gil_releases;
  for (const GilRelease& release : found) {
    if (releases.empty() || releases.back().time <= release.time) releases.push_back(release);
  }
  constexpr std::size_t kPage = decltype(state.waits.gil_releases)::kPageSize;
  for (; releases.size() >= limit + kPage; releases.drop_first_page())
    state.waits.gil_releases_since = releases[kPage - 1].time;
}

GilHold gil_hold_before(const Snapshot& state, const Timelines& timelines, ThreadId waiter, std::size_t index,
                        Timestamp until) {
  const Timeline& own = timelines.of(waiter);
  const Timestamp begin = own.entries[index].time;
  if (begin < state.waits.gil_releases_since) return {{}, begin};
  const auto& releases = state.waits.gil_releases;
  const ProcessId process = process_id_of(state, waiter);
  const std::size_t first_later =
      releases.partition_point([until](const GilRelease& each) { return each.time < until; });

  GilHold hold{own.awaited_in(index).gil_holder, begin};
  for (std::size_t i = first_later; hold.since == begin && i > 0 && releases[i - 1].time > begin; --i) {
    if (releases[i - 1].process == process) hold = {{}, releases[i - 1].time};
  }
  const ThreadId first_holder = hold.holder;
  const auto retry = first_holder ? std::nullopt : retry_after(state, own, index);
  if (retry) hold.holder = own.awaited_in(*retry).gil_holder;
  const Timestamp last = retry ? own.entries[*retry].time : own.end_of(index);
  std::size_t next = first_later;
  while (next < releases.size() && releases[next].time <= last && releases[next].process != process) ++next;
  if (next < releases.size() && releases[next].time <= last) {
    const GilRelease& release = releases[next];
    // A release goes unseen if it picks a waiter that is awake already. But the taker needed a CPU first.
    const Timestamp since = first_holder && first_holder != release.holder
                                ? std::max(begin, on_cpu_since(timelines.of(release.holder), release.time))
                                : hold.since;
    if (since < until) hold = {release.holder, since};
  }
  if (hold.holder == waiter) hold.holder = {};
  return hold;
}

}  // namespace rsvp
