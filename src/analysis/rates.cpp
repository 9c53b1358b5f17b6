#include "analysis/rates.h"

#include <algorithm>

namespace rsvp {
namespace {

std::size_t first_reading_from(const Snapshot& snapshot, Timestamp time) {
  return snapshot.readings.partition_point(
      [time](const ResourceReading& reading) { return reading.time < time; });
}

// Leaves at least one interval after it, in a snapshot that has one.
std::size_t start_of_span(const Snapshot& snapshot, Timestamp time) {
  return std::min(first_reading_from(snapshot, time), snapshot.readings.size() - 2);
}

Rates rates_since(const Snapshot& snapshot, const ResourceReading& earlier) {
  Rates rates = rates_between(earlier, snapshot.readings.back());
  for (std::size_t i = snapshot.readings.size();
       rates.network && i-- > 0 && snapshot.readings[i].time > earlier.time;) {
    const auto& counters = snapshot.readings[i].resources.network;
    if (counters && counters->is_estimated) rates.network->is_estimated = true;
  }
  return rates;
}

}  // namespace

Rates rates_between(const ResourceReading& earlier, const ResourceReading& later) {
  const double seconds = to_seconds(later.time - earlier.time);
  const auto per_second = [seconds](std::uint64_t from, std::uint64_t to) {
    return seconds > 0 && to > from ? static_cast<double>(to - from) / seconds : 0;
  };
  const auto load = [seconds](Duration from, Duration to) {
    return seconds > 0 && to > from ? to_seconds(to - from) / seconds : 0;
  };
  const Resources& from = earlier.resources;
  const Resources& to = later.resources;

  Rates rates{.time = later.time,
              .cpu_load = load(from.cpu_time, to.cpu_time),
              .profiler_load = load(from.profiler_cpu_time, to.profiler_cpu_time),
              .resident_bytes = static_cast<double>(to.resident_bytes),
              .minor_faults = per_second(from.minor_faults, to.minor_faults),
              .page_ins = per_second(from.page_ins, to.page_ins)};
  if (from.io && to.io) {
    rates.io = {
        per_second(from.io->disk_read_bytes, to.io->disk_read_bytes),
        per_second(from.io->disk_written_bytes, to.io->disk_written_bytes),
        per_second(from.io->read_bytes, to.io->read_bytes),
        per_second(from.io->written_bytes, to.io->written_bytes),
        per_second(from.io->read_calls + from.io->write_calls, to.io->read_calls + to.io->write_calls)};
  }
  if (from.system_calls && to.system_calls) {
    rates.system_calls = per_second(from.system_calls->calls, to.system_calls->calls);
    rates.system_calls_estimated = to.system_calls->estimated_calls > from.system_calls->estimated_calls;
  }
  if (from.network && to.network) {
    rates.network = {per_second(from.network->received_bytes, to.network->received_bytes),
                     per_second(from.network->sent_bytes, to.network->sent_bytes), to.network->is_estimated};
  }
  return rates;
}

std::optional<Traffic> all_traffic(const Rates& rates) {
  if (!rates.io) return rates.network;
  const Traffic network = rates.network.value_or(Traffic{});
  return Traffic{std::max(rates.io->read_bytes, network.in), std::max(rates.io->written_bytes, network.out),
                 network.is_estimated};
}

std::string_view all_traffic_note(const Rates& rates) {
  return rates.network ? "read and write calls, or the network if that is more"
                       : "read and write calls, without send and recv";
}

std::optional<Rates> recent_rates(const Snapshot& snapshot, Duration span) {
  if (snapshot.readings.size() < 2) return std::nullopt;
  const ResourceReading& last = snapshot.readings.back();
  return rates_since(snapshot, snapshot.readings[start_of_span(snapshot, last.time - span)]);
}

std::optional<Rates> whole_run_rates(const Snapshot& snapshot) {
  if (snapshot.readings.size() < 2) return std::nullopt;
  return rates_since(snapshot, *snapshot.first_reading);
}

std::vector<Rates> rate_series(const Snapshot& snapshot, Duration span) {
  std::vector<Rates> series;
  if (snapshot.readings.size() < 2) return series;
  for (std::size_t i = start_of_span(snapshot, snapshot.readings.back().time - span) + 1;
       i < snapshot.readings.size(); ++i) {
    series.push_back(rates_between(snapshot.readings[i - 1], snapshot.readings[i]));
  }
  return series;
}

std::optional<double> idle_share(const Snapshot& snapshot, Timestamp since) {
  if (snapshot.readings.size() < 2) return std::nullopt;
  Duration idle{};
  Duration whole{};
  for (std::size_t i = start_of_span(snapshot, since) + 1; i < snapshot.readings.size(); ++i) {
    const ResourceReading& earlier = snapshot.readings[i - 1];
    const ResourceReading& later = snapshot.readings[i];
    const Duration interval = later.time - earlier.time;
    whole += interval;
    idle +=
        interval - std::clamp(later.resources.cpu_time - earlier.resources.cpu_time, Duration{}, interval);
  }
  return whole > Duration{} ? std::optional(to_seconds(idle) / to_seconds(whole)) : std::nullopt;
}

}  // namespace rsvp
