#include "platform/failure_trap.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "platform/linux/perf_family.h"
#include "platform/linux/perf_plan.h"
#include "platform/linux/process_handles.h"
#include "platform/linux/procfs.h"
#include "platform/linux/tracefs.h"

namespace rsvp {
namespace {

constexpr std::array kFailureSignals{SIGILL,  SIGTRAP, SIGABRT, SIGBUS, SIGFPE,
                                     SIGSEGV, SIGSYS,  SIGXCPU, SIGXFSZ};
constexpr std::size_t kSignalStackBytes = 60U << 10U;
constexpr std::size_t kFaultStackBytes = 15U << 10U;
// A small ring stays in the CPU's cache.
constexpr std::size_t kFaultRingBytes = 64U << 10U;

class PerfFailureTrap final : public FailureTrap {
 public:
  PerfFailureTrap(const Process& process, bool start_at_exec) : process_(process) {
    const WaitPlan plan = plan_waits(own_perf_limits(), process.threads().size());
    if (plan.failure_ring_bytes == 0) return;
    const auto open = [&](perf_event_attr attributes, std::size_t ring_bytes, std::size_t stack_bytes,
                          const std::string& filter) {
      auto rings = CpuRings::open(ring_bytes, ring_bytes, CpuRings::WhenFull::Overwrite);
      if (!rings) return false;
      rings_ = std::move(*rings);
      ask_for_user_stack(attributes, std::min(stack_bytes, ring_bytes / 2));
      attributes.write_backward = 1;
      attributes.disabled = attributes.enable_on_exec = start_at_exec ? 1 : 0;
      families_ = open_families(process, rings_, attributes, plan.families, filter);
      return is_set();
    };

    const Tracepoint delivery(open_tracefs(), "signal/signal_deliver");
    signal_ = delivery.field("sig");
    handler_ = delivery.field("sa_handler");
    std::string filter;
    for (const int signal : kFailureSignals)
      filter += fmt::format("{}sig == {}", filter.empty() ? "" : " || ", signal);
    sees_signals_ =
        delivery.id() != 0 && open(delivery.attributes(), plan.failure_ring_bytes, kSignalStackBytes, filter);
    if (sees_signals_) return;

    perf_event_attr faults = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    faults.sample_period = 1;
    faults.exclude_kernel = 1;
    open(faults, std::min(plan.failure_ring_bytes, kFaultRingBytes), kFaultStackBytes, {});
  }

  bool is_set() const { return !families_.empty(); }
  bool sees_signals() const override { return sees_signals_; }

  void set_enabled(bool enabled) override {
    for (const EventFamily& family : families_) family.set_enabled(enabled);
  }

  std::vector<TrappedStack> read() override {
    std::vector<TrappedStack> stacks;
    drain_in_order(rings_.all(), [&](const PerfRecord& raw, const PerfRing&) {
      if (raw.type != PERF_RECORD_SAMPLE || raw.pid != process_.pid()) return;
      PerfFields fields(raw.body);
      const auto data = sees_signals_ ? take_trace_data(fields) : std::span<const std::byte>{};
      if (const auto stack = take_user_stack(fields)) {
        stacks.push_back({raw.time,
                          raw.tid,
                          static_cast<int>(signal_.read(data)),
                          handler_.read(data) != 0,
                          stack->registers,
                          {stack->bytes.begin(), stack->bytes.end()}});
      }
    });
    std::ranges::sort(stacks, std::greater{}, &TrappedStack::time);
    return stacks;
  }

 private:
  const Process& process_;
  CpuRings rings_;
  std::vector<EventFamily> families_;
  bool sees_signals_ = false;
  TraceField signal_;
  TraceField handler_;
};

}  // namespace

std::unique_ptr<FailureTrap> FailureTrap::start(const Process& process, bool start_at_exec) {
  auto trap = std::make_unique<PerfFailureTrap>(process, start_at_exec);
  return trap->is_set() ? std::move(trap) : nullptr;
}

bool is_failure_signal(int signal) {
  return std::ranges::count(kFailureSignals, signal) > 0;
}

bool follows_a_page_fault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT;
}

bool is_in_good_health(const Process& process) {
  const Descriptor thread = procfs::open_living_thread(process.handles().directory);
  return thread && procfs::field(procfs::read("status", thread.get()), "CoreDumping") == "0";
}

}  // namespace rsvp
