#include "platform/linux/perf/perf_plan.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "platform/descriptor.h"
#include "platform/linux/perf/event_sets.h"
#include "platform/linux/proc/procfs.h"
#include "platform/sources/kernel_sampler.h"

namespace rsvp {
namespace {

// A ring should not overflow if rsvp is kept off the CPU for this long.
constexpr Duration kRingSpan = std::chrono::milliseconds(125);
constexpr std::size_t kMaxSharedBytes = 64U << 20U;
constexpr std::size_t kMaxThreadRingBytes = 64U << 20U;
constexpr std::size_t kMaxLockedBytes = 256U << 20U;
// Sampling gives up no memory to others while its rings are smaller than this.
constexpr std::size_t kAmpleRingBytes = 512U << 10U;
// Each event takes time to open and kernel memory to keep.
constexpr std::size_t kMaxEventSetEvents = 8192;
constexpr std::size_t kWantedThreadEvents = 64;

std::size_t ring_within(const Budget& budget, std::size_t bytes, std::size_t rings, std::size_t wanted) {
  const std::size_t each = bytes / rings;
  return std::clamp(std::bit_floor(each - std::min(each, budget.page_bytes)), kSmallestRingBytes, wanted);
}

}  // namespace

Budget own_budget() {
  Budget budget{.cpus = static_cast<unsigned>(online_cpus().size()),
                .descriptors = descriptor_limit(),
                .page_bytes = static_cast<std::size_t>(getpagesize())};
  rlimit locked{};
  getrlimit(RLIMIT_MEMLOCK, &locked);
  if (!procfs::has_own_capability(CAP_IPC_LOCK) && locked.rlim_cur != RLIM_INFINITY) {
    const std::size_t per_cpu =
        procfs::to_number(procfs::read("/proc/sys/kernel/perf_event_mlock_kb")) * 1024;
    budget.locked_bytes = per_cpu * budget.cpus + locked.rlim_cur;
  }
  return budget;
}

PerfShare share_beside_sampling(const Budget& budget) {
  const std::size_t bytes =
      std::max(budget.locked_bytes.value_or(kMaxLockedBytes) / 16, 2 * budget.page_bytes * budget.cpus);
  return {std::min(budget.descriptors / 8, kMaxEventSetEvents), bytes,
          std::bit_floor(bytes / budget.cpus - std::min(bytes / budget.cpus, budget.page_bytes))};
}

PerfPlan plan_perf(const Budget& budget, std::size_t threads, Duration period) {
  // Half of the descriptors are left for waits, probes, /proc, binaries and the window.
  const std::size_t descriptors =
      budget.descriptors / 2 - std::min<std::size_t>(budget.descriptors / 2, budget.cpus);
  const std::size_t thread_descriptors = descriptors / 4;

  PerfPlan plan;
  plan.event_sets =
      std::max<std::size_t>(1, std::min(descriptors - thread_descriptors, kMaxEventSetEvents) / budget.cpus);
  const bool needs_thread_events = threads > plan.event_sets;

  const auto samples = static_cast<std::size_t>(std::max<Duration::rep>(1, kRingSpan / period));
  const std::size_t wanted =
      std::max(4 * kSmallestRingBytes, std::bit_ceil(samples * KernelSampler::kStackBytes));
  const std::size_t all = budget.locked_bytes.value_or(kMaxLockedBytes);
  const auto shared_ring_within = [&](std::size_t locked) {
    return ring_within(budget,
                       std::min(needs_thread_events ? locked / 2 : locked,
                                kMaxSharedBytes + budget.cpus * budget.page_bytes),
                       budget.cpus, wanted);
  };
  const std::size_t reserved = 2 * share_beside_sampling(budget).ring_bytes_in_all;
  plan.shared_ring_bytes = std::max(shared_ring_within(all - std::min(all, reserved)),
                                    std::min(shared_ring_within(all), kAmpleRingBytes));

  const std::size_t taken = reserved + budget.cpus * (plan.shared_ring_bytes + budget.page_bytes);
  const std::size_t left = std::min(all - std::min(all, taken), kMaxThreadRingBytes);
  plan.thread_ring_bytes =
      ring_within(budget, left, std::min<std::size_t>(kWantedThreadEvents, 2 * budget.cpus), wanted);
  plan.thread_events = std::min(thread_descriptors, left / (plan.thread_ring_bytes + budget.page_bytes));
  return plan;
}

WaitPlan plan_waits(const Budget& budget, std::size_t threads) {
  const PerfShare share = share_beside_sampling(budget);
  const std::size_t per_cpu = share.descriptors / budget.cpus;
  const std::size_t kinds = std::min<std::size_t>(2, per_cpu / (threads + 1));
  if (kinds == 0) return {};

  constexpr std::size_t kKiB = 1024;
  std::size_t left = (budget.locked_bytes ? share.ring_bytes_in_all : kMaxSharedBytes) / budget.cpus;
  const auto take = [&](std::size_t wanted, std::size_t least, std::size_t most) -> std::size_t {
    least = std::max(least, budget.page_bytes);
    if (left < least + budget.page_bytes) return 0;
    const std::size_t bytes =
        std::clamp(std::bit_floor(std::min(wanted, left - budget.page_bytes)), least, most);
    left -= bytes + budget.page_bytes;
    return bytes;
  };
  WaitPlan plan{.event_sets = per_cpu / kinds - 1};
  plan.switch_ring_bytes = take(left / 3, 16 * kKiB, 512 * kKiB);
  if (kinds > 1) plan.failure_ring_bytes = take(left, 32 * kKiB, 256 * kKiB);
  return plan;
}

FaultPlan plan_faults(const Budget& budget, std::size_t threads, Duration period) {
  constexpr std::size_t kLargestRingBytes = 1U << 20U;
  const PerfPlan sampling = plan_perf(budget, threads, period);
  const std::size_t thread_rings = sampling.thread_events * sampling.thread_ring_bytes;
  const std::size_t for_locked = threads > sampling.event_sets ? thread_rings / 4 : thread_rings / 4 * 3;
  const std::size_t per_cpu = (budget.locked_bytes ? for_locked : kMaxSharedBytes / 2) / budget.cpus;
  const std::size_t coarse =
      std::clamp(std::bit_floor(per_cpu / 3 * 2), kSmallestFaultRingBytes, kLargestRingBytes);
  return {std::max<std::size_t>(1, share_beside_sampling(budget).descriptors / 2 / budget.cpus), coarse,
          per_cpu < 2 * kSmallestFaultRingBytes ? 0 : std::max(coarse / 2, kSmallestFaultRingBytes)};
}

}  // namespace rsvp
