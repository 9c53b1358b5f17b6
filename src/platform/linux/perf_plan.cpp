#include "platform/linux/perf_plan.h"

#include <algorithm>
#include <bit>

#include "platform/kernel_sampler.h"

namespace rsvp {
namespace {

constexpr std::size_t kControlPageBytes = 4096;
// A ring should outlast this much of rsvp not being scheduled.
constexpr Duration kRingSpan = std::chrono::milliseconds(125);
constexpr std::size_t kMaxSharedBytes = 64U << 20U;
constexpr std::size_t kMaxSingleBytes = 64U << 20U;
// Each event takes time to open and kernel memory to keep.
constexpr std::size_t kMaxFamilyEvents = 8192;
constexpr std::size_t kWantedSingles = 64;

std::size_t ring_within(std::size_t budget, std::size_t rings, std::size_t wanted) {
  const std::size_t each = budget / rings;
  return std::clamp(std::bit_floor(each - std::min(each, kControlPageBytes)), kSmallestRingBytes, wanted);
}

}  // namespace

PerfPlan plan_perf(const PerfLimits& limits, std::size_t threads, Duration period) {
  // Half of the descriptors are left for reading /proc, binaries and the window.
  const std::size_t descriptors =
      limits.descriptors / 2 - std::min<std::size_t>(limits.descriptors / 2, limits.cpus);
  const std::size_t single_descriptors = descriptors / 4;

  PerfPlan plan;
  plan.families =
      std::max<std::size_t>(1, std::min(descriptors - single_descriptors, kMaxFamilyEvents) / limits.cpus);
  const bool needs_singles = threads > plan.families;

  const auto samples = static_cast<std::size_t>(std::max<Duration::rep>(1, kRingSpan / period));
  const std::size_t wanted =
      std::max(4 * kSmallestRingBytes, std::bit_ceil(samples * KernelSampler::kStackBytes));
  const std::size_t locked = limits.locked_bytes.value_or(kMaxSharedBytes + kMaxSingleBytes + (1U << 20U));
  plan.shared_ring_bytes = ring_within(
      std::min(needs_singles ? locked / 2 : locked, kMaxSharedBytes + limits.cpus * kControlPageBytes),
      limits.cpus, wanted);

  const std::size_t shared = limits.cpus * (plan.shared_ring_bytes + kControlPageBytes);
  const std::size_t left = std::min(locked - std::min(locked, shared), kMaxSingleBytes);
  plan.single_ring_bytes = ring_within(left, std::min<std::size_t>(kWantedSingles, 2 * limits.cpus), wanted);
  plan.singles = std::min(single_descriptors, left / (plan.single_ring_bytes + kControlPageBytes));
  return plan;
}

}  // namespace rsvp
