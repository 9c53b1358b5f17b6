#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "analysis/profile/profile.h"

namespace rsvp {

inline constexpr double kRecentLoadSeconds = 2;

// A thread's share of one core over the last seconds. It fades while the thread is idle.
double recent_load(const Thread& thread, Timestamp now);

std::string_view name_of(ThreadState state);

struct ThreadPlace {
  FunctionId function;  // none while unknown
  FunctionId caller;    // for a blocked thread, the code that made the blocking call
};

// For a thread blocked in the C library this is the function that was called, such as pthread_cond_wait,
// rather than the helper inside the library that made the system call.
ThreadPlace place_of(const Snapshot& snapshot, const Thread& thread);

struct ThreadOverview {
  std::size_t alive = 0;
  std::size_t running = 0;
  std::vector<Thread> busiest;  // living threads, by recent load
};

ThreadOverview thread_overview(const Snapshot& snapshot, std::size_t slots);

struct ThreadRow {
  Thread thread;
  Tally tally;
};

// The threads that have samples in the profile, the heaviest first, and then the others that the query
// selects. A rolling window leaves out those that have ended.
std::vector<ThreadRow> thread_rows(const Snapshot& snapshot, const Query& query, const Profile& profile);

// Joins the ended threads of one name, in processes of one name, into a row that has no tid. The root's main
// thread keeps its own.
std::vector<ThreadRow> with_ended_threads_pooled(const Snapshot& snapshot,
                                                 const std::vector<ThreadRow>& rows);

}  // namespace rsvp
