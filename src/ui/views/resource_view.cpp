#include "ui/views/resource_view.h"

#include <algorithm>
#include <map>

#include "analysis/threads.h"
#include "model/flat_index.h"

namespace rsvp::ui {
namespace {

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

// The readings from the last one before the range to the first one after it, as far as there are any.
std::pair<std::size_t, std::size_t> readings_around(const Snapshot& snapshot, const TimeRange& range) {
  const auto& readings = snapshot.readings;
  const std::size_t inside =
      readings.partition_point([&](const auto& each) { return each.time <= range.after; });
  const std::size_t last =
      readings.partition_point([&](const auto& each) { return each.time < range.until; });
  return {std::max<std::size_t>(inside, 1) - 1, std::min(last, readings.size() - 1)};
}

std::vector<GraphPoint> graph_points(const Snapshot& snapshot, const TimeRange& axis, TrafficKind kind) {
  constexpr int kMostPoints = 1000;
  const auto slot_at = [&](Timestamp time) {
    return time.time_since_epoch() / (axis.length() / kMostPoints);
  };
  std::vector<GraphPoint> points;
  for (auto [i, last] = readings_around(snapshot, axis); i < last; ++i) {
    const Rates rates = rates_between(snapshot.readings[i], snapshot.readings[i + 1]);
    if (points.empty() || slot_at(points.back().time.until) != slot_at(rates.time))
      points.push_back({{snapshot.readings[i].time}});
    GraphPoint& point = points.back();
    point.time.until = rates.time;
    point.resident_bytes = std::max(point.resident_bytes, rates.resident_bytes);
    if (const std::optional<Traffic> flow = traffic_of(rates, kind)) {
      const Traffic most = point.traffic.value_or(Traffic{});
      point.traffic = {std::max(most.in, flow->in), std::max(most.out, flow->out),
                       most.is_estimated || flow->is_estimated};
    }
  }
  return points;
}

std::optional<RangeFigures> range_figures(const Snapshot& snapshot, const TimeRange& range) {
  const auto [first, last] = readings_around(snapshot, range);
  if (first >= last) return std::nullopt;
  const Resources& from = snapshot.readings[first].resources;
  const Resources& to = snapshot.readings[last].resources;
  RangeFigures figures{.rates = rates_between(snapshot.readings[first], snapshot.readings[last]),
                       .user_time = to.user_time - from.user_time,
                       .system_time = to.system_time - from.system_time};
  figures.grown_bytes = figures.rates.resident_bytes - static_cast<double>(from.resident_bytes);
  for (std::size_t i = first + 1; i <= last; ++i) {
    const Resources& read = snapshot.readings[i].resources;
    figures.peak_bytes = std::max(figures.peak_bytes, static_cast<double>(read.resident_bytes));
    if (figures.rates.network && read.network && read.network->is_estimated)
      figures.rates.network->is_estimated = true;
  }
  return figures;
}

}  // namespace

std::optional<Traffic> traffic_of(const Rates& rates, TrafficKind kind) {
  if (kind == TrafficKind::Network) return rates.network;
  if (kind == TrafficKind::All) return all_traffic(rates);
  return rates.io ? std::optional(Traffic{rates.io->disk_read_bytes, rates.io->disk_written_bytes})
                  : std::nullopt;
}

ResourceView make_resource_view(const Snapshot& snapshot, const TimeRange& axis, const TimelineState& state) {
  if (snapshot.readings.empty()) return {};
  return {.totals = snapshot.readings.back().resources,
          .recent = recent_rates(snapshot, std::chrono::seconds(1)),
          .points = graph_points(snapshot, axis, state.traffic),
          .in_range = state.range ? range_figures(snapshot, *state.range) : std::nullopt};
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
  FlatIndex<Duration*> by_stack;
  const auto& samples = snapshot.samples;
  for (std::size_t i =
           samples.partition_point([&](const StoredSample& each) { return each.time <= range.after; });
       i < samples.size() && samples[i].time <= range.until; ++i) {
    const StoredSample& sample = samples[i];
    *by_stack.find_or_insert(pair_key(sample.thread.value, sample.stack.value), [&] {
      return &ran[sample.thread][snapshot[snapshot[sample.stack].location].frames.back().function];
    }) += sample.weight;
  }

  const Duration sampled = std::min(range.until, snapshot.now) - std::max(range.after, snapshot.timed_since);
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
