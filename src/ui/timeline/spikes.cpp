#include "ui/timeline/spikes.h"

#include <algorithm>

#include "analysis/wording/wording.h"
#include "ui/resources/resource_view.h"

namespace rsvp::ui {
namespace {

constexpr double kTimesTheUsual = 3;
constexpr double kLeastBytesPerReading = 64 * 1024;
constexpr double kLeastSpikeBytes = 1024 * 1024;
constexpr double kLeastShareOfResident = 0.02;

// `bytes[i]` belongs to the time between readings i and i + 1.
template <class Found>
void for_each_burst(const Snapshot& snapshot, const std::vector<double>& bytes, Found found) {
  std::vector<double> sorted = bytes;
  const auto median = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, median);
  const double high = kTimesTheUsual * *median + kLeastBytesPerReading;
  const auto is_high = [&](std::size_t i) { return i < bytes.size() && bytes[i] > high; };
  for (std::size_t end = 0; end < bytes.size(); ++end) {
    const std::size_t first = end;
    double sum = 0;
    // One quiet reading does not end a burst.
    while (is_high(end) || (end > first && is_high(end + 1))) sum += bytes[end++];
    if (sum >= kLeastSpikeBytes) found(snapshot.totals.readings[first], snapshot.totals.readings[end], sum);
  }
}

}  // namespace

std::vector<Spike> find_spikes(const Snapshot& snapshot, TrafficKind traffic) {
  if (snapshot.totals.readings.size() < 2) return {};
  std::vector<double> growth;
  std::vector<double> moved;
  for (std::size_t i = 1; i < snapshot.totals.readings.size(); ++i) {
    const ResourceReading& earlier = snapshot.totals.readings[i - 1];
    const Rates rates = rates_between(earlier, snapshot.totals.readings[i]);
    const Traffic flow = traffic_of(rates, traffic).value_or(Traffic{});
    growth.push_back(
        std::max(0.0, rates.resident_bytes - static_cast<double>(earlier.resources.resident_bytes)));
    moved.push_back((flow.in + flow.out) * to_seconds(rates.time - earlier.time));
  }

  std::vector<Spike> spikes;
  for_each_burst(snapshot, growth, [&](const ResourceReading& from, const ResourceReading& to, double bytes) {
    if (bytes >= kLeastShareOfResident * static_cast<double>(from.resources.resident_bytes))
      spikes.push_back({{from.time, to.time}, "memory grew by " + bytes_text(bytes)});
  });
  for_each_burst(snapshot, moved, [&](const ResourceReading& from, const ResourceReading& to, double bytes) {
    const std::string words = bytes_text(bytes) + " of I/O";
    const auto same =
        std::ranges::find(spikes, from.time, [](const Spike& spike) { return spike.time.after; });
    if (same == spikes.end()) return spikes.push_back({{from.time, to.time}, words});
    *same = {{from.time, std::max(to.time, same->time.until)}, same->words + ", " + words};
  });
  std::ranges::sort(spikes, {}, [](const Spike& spike) { return spike.time.after; });
  return spikes;
}

}  // namespace rsvp::ui
