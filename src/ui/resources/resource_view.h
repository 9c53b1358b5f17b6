#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/process/rates.h"
#include "ui/timeline/timeline_state.h"

namespace rsvp::ui {

inline constexpr std::size_t kThreadSlots = 16;

// The maxima of the counter readings that share a point, so that no spike is lost when zoomed out.
struct GraphPoint {
  TimeRange time;
  double cpu_load = 0;
  double resident_bytes = 0;
  std::optional<Traffic> traffic;
  std::optional<double> live_bytes;    // of the heap
  std::optional<double> request_rate;  // of a server's main port, as the next two
  std::optional<Duration> median_request;
  std::optional<Duration> longest_request;
};

struct ResourceView {
  std::optional<Resources> totals;
  std::optional<Rates> recent;  // averaged, so that the figures can be read
  std::vector<GraphPoint> points;
  std::optional<Usage> chosen;  // in the range, or else in the whole of a recording
  std::optional<Rates> shown;   // of that time, or else the recent ones
  std::optional<double> resident_bytes;
  std::optional<Traffic> traffic;  // of the chosen kind
  std::optional<double> io_calls;
  std::optional<double> live_bytes;  // at the end of the range, or now

  KindId requests;  // the kind that the graphs show; none unless it is a server without frames
  std::optional<double> request_rate;  // in the time that `shown` is of

  // Whether the graphs have anything to show along the axis.
  bool memory_moves = false;
  bool has_traffic = false;

  bool is_quiet() const { return !memory_moves && !has_traffic; }
};

struct ThreadSlot {
  ThreadId id;
  std::string name;
  ThreadState state = ThreadState::Unknown;
  double load = 0;
  Duration cpu_time{};
  std::optional<Function> function;
  std::string caller;    // of the function that it is blocked in
  bool is_past = false;  // describes a range or a recording, so the state is unknown
};

struct ThreadsView {
  std::size_t alive = 0;
  std::size_t running = 0;
  std::vector<ThreadSlot> slots;  // once the target has exited, the threads that used the most CPU time
};

std::optional<Traffic> traffic_of(const Rates& rates, TrafficKind kind);

// Whether it has requests and no frames, and its traffic is not all on Unix sockets.
bool serves_over_network(const Snapshot& snapshot);

ResourceView make_resource_view(const Snapshot& snapshot, const TimeRange& axis, const TimelineState& state,
                                bool is_recording);

ThreadSlot slot_for(const Snapshot& snapshot, const Thread& thread);

// Each thread that ran in the range, with the function that it ran most. The busiest come first.
std::vector<ThreadSlot> slots_in_range(const Snapshot& snapshot, const TimeRange& range);

ThreadsView make_threads_view(const Snapshot& snapshot);

// Renews the loads alone, so that the rest holds still long enough to be read.
void update_loads(ThreadsView& threads, const Snapshot& snapshot);

}  // namespace rsvp::ui
