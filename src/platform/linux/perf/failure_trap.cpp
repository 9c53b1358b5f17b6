#include "platform/sources/failure_trap.h"

#include <algorithm>
#include <csignal>
#include <map>

#include "platform/clock.h"
#include "platform/linux/perf/event_sets.h"
#include "platform/linux/perf/perf_plan.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

constexpr std::size_t kFaultStackBytes = 15U << 10U;
constexpr std::size_t kLongestFaultRecord = 16U << 10U;
constexpr std::size_t kSmallestFailureRingBytes = 32U << 10U;

class PerfFailureTrap final : public FailureTrap {
 public:
  PerfFailureTrap(const Process& process, const Budget& budget, bool start_at_exec) : process_(process) {
    const WaitPlan plan = plan_waits(budget, process.threads().size());
    if (plan.failure_ring_bytes == 0) return;
    rings_ =
        CpuRings::open(plan.failure_ring_bytes, kSmallestFailureRingBytes, CpuRings::WhenFull::Overwrite);
    if (!rings_) return;
    perf_event_attr attributes = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    ask_for_user_stack(attributes, std::min(kFaultStackBytes, rings_.bytes_each() / 2));
    attributes.sample_period = 1;
    attributes.write_backward = attributes.exclude_kernel = 1;
    attributes.disabled = attributes.enable_on_exec = start_at_exec ? 1 : 0;
    const ProcessSet alone(process);
    inherit_within(alone, attributes);
    event_sets_ = open_event_sets(alone, rings_, attributes, plan.event_sets);
  }

  bool is_set() const { return !event_sets_.empty(); }

  void set_enabled(bool enabled) override {
    for (const EventSet& event_set : event_sets_) event_set.set_enabled(enabled);
  }

  std::optional<std::uint64_t> count_page_faults() override {
    const Timestamp known = newest_trapped_;
    for (PerfRing* ring : rings_.all()) {
      ring->load_head();
      if (const auto newest = ring->next()) newest_trapped_ = std::max(newest_trapped_, newest->time);
    }
    // A record may be overwritten while it is read.
    newest_trapped_ = std::min(newest_trapped_, monotonic_now());
    if (newest_trapped_ == known) return std::nullopt;
    const auto stat = procfs::parse_stat(procfs::read("stat", process_.handles().directory.get()));
    return stat ? std::optional(stat->minor_faults + stat->major_faults) : std::nullopt;
  }

  std::vector<TrappedStack> read() override {
    std::vector<TrappedStack> stacks;
    struct Kept {
      std::size_t bytes = 0;
      Timestamp since = Timestamp::max();
    };
    std::map<const PerfRing*, Kept> kept;
    drain_in_order(rings_.all(), [&](const PerfRecord& raw, const PerfRing& ring) {
      kept[&ring] = {kept[&ring].bytes + raw.body.size(), std::min(kept[&ring].since, raw.time)};
      if (raw.type != PERF_RECORD_SAMPLE || raw.pid != process_.pid()) return;
      PerfFields fields(raw.body);
      if (const auto stack = take_user_stack(fields))
        stacks.push_back(
            {raw.time, raw.tid, 0, false, stack->registers, {stack->bytes.begin(), stack->bytes.end()}});
    });
    // Each CPU's ring holds only a few, so a quiet one reaches back further than one that is full.
    for (const auto& [ring, its] : kept) {
      if (its.bytes + kLongestFaultRecord < rings_.bytes_each()) continue;
      for (TrappedStack& stack : stacks) stack.may_precede_a_loss |= stack.time < its.since;
    }
    std::ranges::sort(stacks, std::greater{}, &TrappedStack::time);
    return stacks;
  }

 private:
  const Process& process_;
  Timestamp newest_trapped_;
  CpuRings rings_;
  std::vector<EventSet> event_sets_;
};

}  // namespace

std::unique_ptr<FailureTrap> FailureTrap::start(const Process& process, const Budget& budget,
                                                bool start_at_exec) {
  auto trap = std::make_unique<PerfFailureTrap>(process, budget, start_at_exec);
  return trap->is_set() ? std::move(trap) : nullptr;
}

bool is_alive_and_not_dumping(const Process& process) {
  const Descriptor thread = procfs::open_living_thread(process.handles().directory);
  return thread && procfs::field(procfs::read("status", thread.get()), "CoreDumping") == "0";
}

}  // namespace rsvp
