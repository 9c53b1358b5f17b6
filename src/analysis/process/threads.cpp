#include "analysis/process/threads.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace rsvp {

namespace {

// The innermost function outside the runtime, skipping wrappers such as std::condition_variable::wait.
FunctionId calling_code(const Snapshot& snapshot, StackId stack) {
  for (StackId row = stack; row; row = snapshot[row].parent) {
    const std::vector<SourceFrame>& frames = snapshot.frames_of(row);
    for (std::size_t level = frames.size(); level-- > 0;) {
      if (snapshot.class_of(frames[level].function).role != FunctionRole::Runtime)
        return frames[level].function;
    }
  }
  return snapshot.frames_of(stack).back().function;
}

}  // namespace

double recent_load(const Thread& thread, Timestamp now) {
  const double idle_seconds = std::max(0.0, to_seconds(now - thread.read_at));
  return thread.recent_load * std::exp(-idle_seconds / kRecentLoadSeconds);
}

std::string_view name_of(ThreadState state) {
  switch (state) {
    case ThreadState::Running:
      return "running";
    case ThreadState::Sleeping:
      return "sleeping";
    case ThreadState::DiskWait:
      return "disk wait";
    case ThreadState::Stopped:
      return "stopped";
    case ThreadState::Ended:
      return "ended";
    case ThreadState::Unknown:
      break;
  }
  return "unknown";
}

ThreadPlace place_of(const Snapshot& snapshot, const Thread& thread) {
  const bool blocked = thread.state != ThreadState::Running && thread.state != ThreadState::Unknown;
  const StackId stack = blocked ? thread.blocked_in : thread.ran_in;
  if (!stack) return {};
  const Location& leaf = snapshot[snapshot[stack].location];
  if (!blocked || !snapshot.class_of(snapshot[stack].location).is_in_c_library)
    return {.function = leaf.frames.back().function};

  const Location* called = &leaf;
  for (StackId row = snapshot[stack].parent; row; row = snapshot[row].parent) {
    const Location& location = snapshot[snapshot[row].location];
    if (location.module == leaf.module) {
      called = &location;
      continue;
    }
    return {called->frames.front().function, calling_code(snapshot, row)};
  }
  return {.function = leaf.frames.front().function};
}

ThreadOverview thread_overview(const Snapshot& snapshot, std::size_t slots) {
  ThreadOverview overview;
  std::vector<std::pair<long, std::size_t>> order;
  for (std::size_t i = 0; i < snapshot.threads.size(); ++i) {
    const Thread& thread = snapshot.threads[i];
    if (thread.state == ThreadState::Ended) continue;
    ++overview.alive;
    if (thread.state == ThreadState::Running) ++overview.running;
    // In thousandths, so that threads which are all but idle keep their order.
    order.emplace_back(-std::lround(recent_load(thread, snapshot.now) * 1000), i);
  }
  const auto last = order.begin() + static_cast<std::ptrdiff_t>(std::min(slots, order.size()));
  std::ranges::partial_sort(order, last);
  for (auto entry = order.begin(); entry != last; ++entry)
    overview.busiest.push_back(snapshot.threads[entry->second]);
  return overview;
}

std::vector<ThreadRow> thread_rows(const Snapshot& snapshot, const Query& query, const Profile& profile) {
  std::vector<ThreadRow> rows;
  std::vector<bool> listed(snapshot.threads.size());
  for (const ThreadTally& counted : profile.threads) {
    if (const auto index = snapshot.index_of(counted.thread)) {
      listed[*index] = true;
      rows.push_back({snapshot.threads[*index], counted.tally});
    }
  }
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const bool is_gone = snapshot.threads[i].state == ThreadState::Ended && (query.newest || query.after);
    if (!listed[i] && !is_gone && includes(snapshot, query, snapshot.threads[i]))
      rows.push_back({snapshot.threads[i]});
  }
  return rows;
}

std::vector<ThreadRow> with_ended_threads_pooled(const Snapshot& snapshot,
                                                 const std::vector<ThreadRow>& rows) {
  std::vector<ThreadRow> pooled;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> pool_named;
  for (const ThreadRow& row : rows) {
    const bool joins = row.thread.state == ThreadState::Ended && !snapshot.is_main_of_root(row.thread);
    const std::size_t index =
        joins ? pool_named.try_emplace({snapshot.process_of(row.thread).name, row.thread.name}, pooled.size())
                    .first->second
              : pooled.size();
    if (index == pooled.size()) {
      pooled.push_back(row);
      continue;
    }
    ThreadRow& pool = pooled[index];
    pool.tally += row.tally;
    pool.thread.pooled += row.thread.pooled;
    pool.thread.cpu_time += row.thread.cpu_time;
    pool.thread.tid = {};
    pool.thread.blocked_in = {};
  }
  std::ranges::stable_sort(pooled, std::greater{}, [](const ThreadRow& row) { return row.tally.weight; });
  return pooled;
}

}  // namespace rsvp
