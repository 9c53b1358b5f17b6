#include "analysis/process/rates.h"

#include <algorithm>
#include <cmath>

#include "analysis/wording/wording.h"

namespace rsvp {
namespace {

using Readings = decltype(Totals::readings);

std::size_t first_reading_from(const Readings& readings, Timestamp time) {
  return readings.partition_point([time](const ResourceReading& reading) { return reading.time < time; });
}

// Never the last reading, so that an interval follows. There must be two readings.
std::size_t start_of_span(const Readings& readings, Timestamp time) {
  return std::min(first_reading_from(readings, time), readings.size() - 2);
}

Usage usage_until(const Readings& readings, const ResourceReading& earlier, std::size_t last) {
  const Resources& from = earlier.resources;
  const Resources& to = readings[last].resources;
  Usage usage{
      .since = earlier.time,
      .rates = rates_between(earlier, readings[last]),
      .grown_bytes = static_cast<double>(to.resident_bytes) - static_cast<double>(from.resident_bytes),
      .user_time = to.user_time - from.user_time,
      .system_time = to.system_time - from.system_time};
  for (std::size_t i = first_after(readings, earlier.time); i <= last; ++i) {
    const Resources& read = readings[i].resources;
    usage.peak_bytes = std::max(usage.peak_bytes, static_cast<double>(read.resident_bytes));
    if (usage.rates.network && read.network && read.network->is_estimated)
      usage.rates.network->is_estimated = true;
  }
  return usage;
}

}  // namespace

std::optional<SystemCalls> system_calls_between(const Resources& from, const Resources& to) {
  if (!from.system_calls || !to.system_calls) return std::nullopt;
  const auto growth = [](std::uint64_t before, std::uint64_t after) {
    return after - std::min(before, after);
  };
  SystemCalls calls{growth(from.system_calls->calls, to.system_calls->calls),
                    to.system_calls->estimates > from.system_calls->estimates};
  if (calls.is_estimated && from.io && to.io) {
    calls.count = std::max(calls.count, growth(from.io->read_calls + from.io->write_calls,
                                               to.io->read_calls + to.io->write_calls));
  }
  return calls;
}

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
        per_second(from.io->read_calls + from.io->write_calls, to.io->read_calls + to.io->write_calls),
        to.io->is_disk_only};
  }
  if (const auto calls = system_calls_between(from, to)) {
    rates.system_calls = per_second(0, calls->count);
    rates.system_calls_estimated = calls->is_estimated;
    if (from.system_calls->mach_calls && to.system_calls->mach_calls)
      rates.mach_calls = per_second(*from.system_calls->mach_calls, *to.system_calls->mach_calls);
  }
  if (from.copy_on_write_faults && to.copy_on_write_faults)
    rates.copy_on_write_faults = per_second(*from.copy_on_write_faults, *to.copy_on_write_faults);
  if (from.network && to.network) {
    rates.network = {per_second(from.network->received_bytes, to.network->received_bytes),
                     per_second(from.network->sent_bytes, to.network->sent_bytes), to.network->is_estimated};
  }
  return rates;
}

std::optional<Traffic> all_traffic(const Rates& rates) {
  if (!rates.io || rates.io->is_disk_only) return rates.network;
  const Traffic network = rates.network.value_or(Traffic{});
  return Traffic{std::max(rates.io->read_bytes, network.in), std::max(rates.io->written_bytes, network.out),
                 network.is_estimated};
}

std::string_view all_traffic_note(const Rates& rates) {
  if (rates.io && rates.io->is_disk_only) return "unknown: macOS counts only disk I/O";
  return rates.network ? "read and write calls, or the network if that is more"
                       : "read and write calls, without send and recv";
}

std::optional<Rates> recent_rates(const Snapshot& snapshot, Duration span) {
  const Readings& readings = snapshot.totals.readings;
  if (readings.size() < 2) return std::nullopt;
  const std::size_t first = start_of_span(readings, readings.back().time - span);
  return usage_until(readings, readings[first], readings.size() - 1).rates;
}

std::optional<Rates> whole_run_rates(const Snapshot& snapshot) {
  const std::optional<Usage> usage = whole_run_usage(snapshot);
  return usage ? std::optional(usage->rates) : std::nullopt;
}

std::pair<std::size_t, std::size_t> readings_around(const Snapshot& snapshot, Timestamp after,
                                                    Timestamp until) {
  const Readings& readings = snapshot.totals.readings;
  return {std::max<std::size_t>(first_after(readings, after), 1) - 1,
          std::min(first_reading_from(readings, until), readings.size() - 1)};
}

std::optional<Usage> usage_around(const Snapshot& snapshot, Timestamp after, Timestamp until) {
  const Readings& readings = snapshot.totals.readings;
  if (readings.empty()) return std::nullopt;
  const auto [first, last] = readings_around(snapshot, after, until);
  return first < last ? std::optional(usage_until(readings, readings[first], last)) : std::nullopt;
}

std::optional<Usage> whole_run_usage(const Snapshot& snapshot) {
  const Readings& readings = snapshot.totals.readings;
  if (readings.size() < 2) return std::nullopt;
  Usage usage = usage_until(readings, *snapshot.totals.first_reading, readings.size() - 1);
  usage.peak_bytes = static_cast<double>(snapshot.totals.peak_resident_bytes);
  return usage;
}

std::string growth_text(const Usage& usage) {
  return (usage.grown_bytes < 0 ? "-" : "+") + bytes_text(std::abs(usage.grown_bytes));
}

std::optional<double> idle_share(const Snapshot& snapshot, Timestamp since) {
  const Readings& readings = snapshot.totals.readings;
  if (readings.size() < 2) return std::nullopt;
  Duration idle{};
  Duration whole{};
  for (std::size_t i = start_of_span(readings, since) + 1; i < readings.size(); ++i) {
    const ResourceReading& earlier = readings[i - 1];
    const ResourceReading& later = readings[i];
    const Duration interval = later.time - earlier.time;
    whole += interval;
    idle +=
        interval - std::clamp(later.resources.cpu_time - earlier.resources.cpu_time, Duration{}, interval);
  }
  return whole > Duration{} ? std::optional(to_seconds(idle) / to_seconds(whole)) : std::nullopt;
}

}  // namespace rsvp
