#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/rates.h"
#include "analysis/snapshot.h"

namespace rsvp::ui {

inline constexpr std::chrono::seconds kGraphSpan{45};
inline constexpr std::size_t kThreadSlots = 16;

struct ResourceView {
  std::optional<Resources> totals;
  std::optional<Rates> recent;  // averaged, so that the figures can be read
  std::vector<Rates> series;    // over kGraphSpan
};

struct ThreadSlot {
  ThreadId id;
  std::string name;
  ThreadState state = ThreadState::Unknown;
  double load = 0;
  Duration cpu_time{};
  std::optional<Function> function;
  std::string caller;  // of the function that it is blocked in
};

struct ThreadsView {
  std::size_t alive = 0;
  std::size_t running = 0;
  std::vector<ThreadSlot> slots;  // once the target has exited, the threads that used the most CPU time
};

ResourceView make_resource_view(const Snapshot& snapshot);
ThreadsView make_threads_view(const Snapshot& snapshot);

// Renews the loads alone, so that the rest holds still long enough to be read.
void update_loads(ThreadsView& threads, const Snapshot& snapshot);

}  // namespace rsvp::ui
