#include "ui/resources/resource_view.h"

#include <algorithm>
#include <map>

#include "analysis/process/threads.h"
#include "analysis/requests/request_rates.h"
#include "base/flat_index.h"

namespace rsvp::ui {
namespace {

constexpr double kVisibleMemoryChange = 0.02;

ThreadsView threads_after_exit(const Snapshot& snapshot) {
  std::vector<const Thread*> threads;
  for (const Thread& thread : snapshot.threads) threads.push_back(&thread);
  std::ranges::stable_sort(threads, std::greater{}, &Thread::cpu_time);
  threads.resize(std::min(threads.size(), kThreadSlots));

  ThreadsView view;
  for (const Thread* thread : threads) {
    view.slots.push_back(
        {.id = thread->id, .name = thread->name, .state = ThreadState::Ended, .cpu_time = thread->cpu_time});
  }
  return view;
}

std::optional<double> live_bytes_at(const HeapHistory& heap, Timestamp time) {
  const std::size_t next = first_after(heap.readings, time);
  if (next == 0 || !heap.watch.knows_live_bytes()) return std::nullopt;
  return heap.readings[next - 1].live_bytes;
}

std::vector<GraphPoint> graph_points(const Snapshot& snapshot, const TimeRange& axis, TrafficKind kind) {
  constexpr int kMostPoints = 1000;
  const auto slot_at = [&](Timestamp time) {
    return time.time_since_epoch() / (axis.length() / kMostPoints);
  };
  std::vector<GraphPoint> points;
  for (auto [i, last] = readings_around(snapshot, axis.after, axis.until); i < last; ++i) {
    const Rates rates = rates_between(snapshot.totals.readings[i], snapshot.totals.readings[i + 1]);
    if (points.empty() || slot_at(points.back().time.until) != slot_at(rates.time))
      points.push_back({{snapshot.totals.readings[i].time}});
    GraphPoint& point = points.back();
    point.time.until = rates.time;
    point.cpu_load = std::max(point.cpu_load, rates.cpu_load);
    point.resident_bytes = std::max(point.resident_bytes, rates.resident_bytes);
    if (const auto live = live_bytes_at(snapshot.heap, rates.time))
      point.live_bytes = std::max(point.live_bytes.value_or(0), *live);
    if (const std::optional<Traffic> flow = traffic_of(rates, kind)) {
      const Traffic most = point.traffic.value_or(Traffic{});
      point.traffic = {std::max(most.in, flow->in), std::max(most.out, flow->out),
                       most.is_estimated || flow->is_estimated};
    }
  }
  return points;
}

template <class Visit>
void for_each_request_rate(const Snapshot& snapshot, KindId kind, const TimeRange& time, Visit visit) {
  const auto& rates = snapshot.request_rates;
  for (std::size_t i =
           rates.partition_point([&](const RequestRate& each) { return each.until <= time.after; });
       i < rates.size() && rates[i].until - RequestRate::kSlice < time.until; ++i) {
    if (rates[i].kind == kind) visit(rates[i]);
  }
}

void add_requests(const Snapshot& snapshot, std::optional<TimeRange> chosen, ResourceView& view) {
  const Timestamp known_until = requests_known_until(snapshot);
  for (GraphPoint& point : view.points) {
    if (point.time.middle() < known_until) point.request_rate = 0;
    // A slice goes to the point that holds its middle, unless the points are the finer.
    const Duration margin = std::min(RequestRate::kSlice, point.time.length()) / 2 - Duration(1);
    for_each_request_rate(snapshot, view.requests, point.time.widened(-margin), [&](const RequestRate& rate) {
      point.request_rate =
          std::max(point.request_rate.value_or(0), rate.count / to_seconds(RequestRate::kSlice));
      if (!rate.has_lengths) return;
      point.median_request = std::max(point.median_request.value_or(Duration{}), rate.median);
      point.longest_request = std::max(point.longest_request.value_or(Duration{}), rate.longest);
    });
  }
  TimeRange time = chosen.value_or(TimeRange{known_until - std::chrono::seconds(1), known_until});
  time = {std::max(time.after, snapshot.totals.readings.front().time), std::min(time.until, known_until)};
  if (time.length() <= Duration{}) return;
  double count = 0;
  for_each_request_rate(snapshot, view.requests, time, [&](const RequestRate& rate) {
    count += rate.count * to_seconds(time.overlap_with({rate.until - RequestRate::kSlice, rate.until})) /
             to_seconds(RequestRate::kSlice);
  });
  view.request_rate = count / to_seconds(time.length());
}

}  // namespace

std::optional<Traffic> traffic_of(const Rates& rates, TrafficKind kind) {
  if (kind == TrafficKind::Network) return rates.network;
  if (kind == TrafficKind::All) return all_traffic(rates);
  return rates.io ? std::optional(Traffic{rates.io->disk_read_bytes, rates.io->disk_written_bytes})
                  : std::nullopt;
}

bool serves_over_network(const Snapshot& snapshot) {
  if (snapshot.frames.source || snapshot.request_rates.empty() || snapshot.totals.readings.empty())
    return false;
  return snapshot.totals.readings.back().resources.network.value_or(NetworkCounters{}).received_bytes > 0;
}

ResourceView make_resource_view(const Snapshot& snapshot, const TimeRange& axis, const TimelineState& state,
                                bool is_recording) {
  if (snapshot.totals.readings.empty()) return {};
  ResourceView view{.totals = snapshot.totals.readings.back().resources,
                    .recent = recent_rates(snapshot, std::chrono::seconds(1)),
                    .points = graph_points(snapshot, axis, state.traffic)};
  if (!view.points.empty()) {
    const auto [least, most] = std::ranges::minmax(view.points, {}, &GraphPoint::resident_bytes);
    view.memory_moves =
        most.resident_bytes - least.resident_bytes > kVisibleMemoryChange * most.resident_bytes;
  }
  if (!snapshot.frames.source) view.requests = main_request_kind(snapshot);
  if (view.requests)
    add_requests(snapshot,
                 state.range || !is_recording ? state.range : TimeRange{snapshot.start, snapshot.now}, view);
  view.live_bytes = live_bytes_at(snapshot.heap, state.range ? state.range->until : snapshot.now);
  view.memory_moves = view.memory_moves || snapshot.heap.watch.knows_live_bytes();
  view.has_traffic = std::ranges::any_of(view.points, [](const GraphPoint& point) {
    return point.traffic && point.traffic->in + point.traffic->out > 0;
  });
  if (state.range || is_recording) {
    view.chosen = state.range ? usage_around(snapshot, state.range->after, state.range->until)
                              : whole_run_usage(snapshot);
    if (view.chosen) view.shown = view.chosen->rates;
  } else {
    view.shown = view.recent;
  }
  if (const std::optional<Rates>& rates = view.shown) {
    view.resident_bytes = rates->resident_bytes;
    view.traffic = traffic_of(*rates, state.traffic);
    if (state.traffic != TrafficKind::Network && rates->io && !rates->io->is_disk_only)
      view.io_calls = rates->io->calls;
  } else if (!state.range) {
    view.resident_bytes = view.totals->resident_bytes;
  }
  return view;
}

ThreadSlot slot_for(const Snapshot& snapshot, const Thread& thread) {
  ThreadSlot slot{thread.id, thread.name, thread.state, thread.load, thread.cpu_time};
  const ThreadPlace place = place_of(snapshot, thread);
  if (place.function) slot.function = snapshot[place.function];
  if (place.caller) slot.caller = snapshot[place.caller].name;
  return slot;
}

std::vector<ThreadSlot> slots_in_range(const Snapshot& snapshot, const TimeRange& range) {
  std::map<ThreadId, std::map<FunctionId, Duration>> ran;
  FlatIndex<Duration*> by_function;
  const auto& samples = snapshot.cpu.recent;
  for (std::size_t i =
           samples.partition_point([&](const StoredSample& each) { return each.time <= range.after; });
       i < samples.size() && samples[i].time <= range.until; ++i) {
    const StoredSample& sample = samples[i];
    const FunctionId function = snapshot.frames_of(sample.stack).back().function;
    *by_function.find_or_insert(pair_key(sample.thread.value, function.value),
                                [&] { return &ran[sample.thread][function]; }) += sample.weight;
  }

  const Duration sampled = std::min(range.until, snapshot.now) -
                           std::max({range.after, snapshot.cpu.kept_since(), snapshot.start});
  std::vector<ThreadSlot> slots;
  for (const auto& [id, functions] : ran) {
    const std::optional<std::size_t> index = snapshot.index_of(id);
    if (!index || sampled <= Duration{}) continue;
    ThreadSlot& slot =
        slots.emplace_back(ThreadSlot{.id = id, .name = snapshot.threads[*index].name, .is_past = true});
    for (const auto& [function, time] : functions) slot.cpu_time += time;
    slot.load = std::min(1.0, to_seconds(slot.cpu_time) / to_seconds(sampled));
    slot.function =
        snapshot[std::ranges::max_element(functions, {}, [](auto& each) { return each.second; })->first];
  }
  std::ranges::stable_sort(slots, std::greater{}, &ThreadSlot::cpu_time);
  return slots;
}

ThreadsView make_threads_view(const Snapshot& snapshot) {
  if (snapshot.exit) return threads_after_exit(snapshot);
  const ThreadOverview overview = thread_overview(snapshot, kThreadSlots);
  ThreadsView view{.alive = overview.alive, .running = overview.running};
  for (const Thread& thread : overview.busiest) view.slots.push_back(slot_for(snapshot, thread));
  return view;
}

void update_loads(ThreadsView& threads, const Snapshot& snapshot) {
  for (ThreadSlot& slot : threads.slots) {
    const std::optional<std::size_t> index = snapshot.index_of(slot.id);
    slot.load = index && slot.state != ThreadState::Ended ? snapshot.threads[*index].load : 0;
  }
}

}  // namespace rsvp::ui
