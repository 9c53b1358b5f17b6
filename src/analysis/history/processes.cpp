#include "analysis/history/processes.h"

#include <algorithm>

namespace rsvp {

void ProcessUsage::add(const ProcessUsage& other) {
  // A damaged recording can hold any figure, and a sum must not overflow.
  constexpr Duration kMostCpuTime = Duration::max() / 2;
  is_estimated = is_estimated || other.is_estimated || cpu_time.has_value() != other.cpu_time.has_value();
  if (other.cpu_time)
    cpu_time =
        std::min(cpu_time.value_or(Duration{}), kMostCpuTime) + std::min(*other.cpu_time, kMostCpuTime);
  resident_bytes += other.resident_bytes;
  peak_resident_bytes = std::max(peak_resident_bytes, other.peak_resident_bytes);
  lacks_some_io = lacks_some_io || other.lacks_some_io || io.has_value() != other.io.has_value();
  if (!other.io) return;
  if (!io) io.emplace();
  for (const auto counter : kIoCounters) *io.*counter += *other.io.*counter;
  io->is_disk_only = io->is_disk_only || other.io->is_disk_only;
}

}  // namespace rsvp
