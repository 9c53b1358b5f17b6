#include "analysis/incidents/memory_jumps.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/incidents/main_code.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"

namespace rsvp {
namespace {

constexpr Duration kLongestJump = std::chrono::seconds(5);
constexpr std::uint64_t kSmallestJump = 64U << 20U;
// Every program grows while it starts.
constexpr Duration kStartOfProcess = std::chrono::seconds(2);

using ResidentSize = MemoryJumps::Size;

// A longer rise has to be clearly greater, so that a slow creep before and after a jump is not part of it.
std::pair<ResidentSize, ResidentSize> greatest_rise(const std::deque<ResidentSize>& sizes) {
  std::pair best(sizes.front(), sizes.front());
  for (std::size_t steps = 1; steps < sizes.size(); ++steps) {
    const std::uint64_t enough = (best.second.bytes - best.first.bytes) * 21 / 20;
    for (std::size_t i = 0; i + steps < sizes.size(); ++i) {
      if (sizes[i + steps].bytes > sizes[i].bytes + std::max(enough, best.second.bytes - best.first.bytes))
        best = {sizes[i], sizes[i + steps]};
    }
  }
  return best;
}

Incident jump_incident(const Snapshot& snapshot, const ProcessRecord& process, ResidentSize from,
                       ResidentSize to) {
  Incident incident{Incident::Kind::MemoryJump, from.time, to.time - from.time, to.bytes - from.bytes,
                    "an unknown cause"};
  incident.sentence = fmt::format("{} grew from {} to {} within {}", process_title(process),
                                  bytes_text(static_cast<double>(from.bytes)),
                                  bytes_text(static_cast<double>(to.bytes)), duration_text(incident.length));
  const Query faults{.after = from.time,
                     .until = to.time,
                     .processes = {std::to_string(process.target.pid.value)},
                     .mode = Mode::Memory};
  if (const auto code = main_code(snapshot, faults)) {
    incident.cause = code->name;
    incident.sentence +=
        fmt::format(", with {} of its page faults in {}", percent_text(code->share), code->place);
  }
  return incident;
}

}  // namespace

std::vector<Incident> MemoryJumps::find(const Snapshot& snapshot, bool is_last) {
  std::vector<Incident> found;
  auto earlier = std::exchange(sizes_, {});
  for (const ProcessRecord& process : snapshot.processes) {
    if (process.exit && !earlier.contains(process.id)) continue;
    const bool is_starting =
        (process.is_new || have_targets_just_started_) && snapshot.now - process.start < kStartOfProcess;
    if (is_starting || (!process.exit && process.usage.resident_bytes == 0)) continue;
    std::deque<Size> sizes = std::move(earlier[process.id]);
    const std::uint64_t previous = sizes.empty() ? 0 : sizes.back().bytes;
    sizes.push_back({snapshot.now, process.exit ? previous : process.usage.resident_bytes});

    const auto [from, to] = greatest_rise(sizes);
    const std::uint64_t jump = to.bytes - from.bytes;
    const bool is_still_growing = sizes.back().bytes > previous + jump / 10;
    if (jump < std::max(kSmallestJump, from.bytes / 2)) {
      if (snapshot.now - sizes.front().time >= kLongestJump) sizes.pop_front();
    } else if (is_last || !is_still_growing || snapshot.now - from.time >= kLongestJump) {
      found.push_back(jump_incident(snapshot, process, from, to));
      sizes = {sizes.back()};
    }
    if (!process.exit) sizes_[process.id] = std::move(sizes);
  }
  return found;
}

}  // namespace rsvp
