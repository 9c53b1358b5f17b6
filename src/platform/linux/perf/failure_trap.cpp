#include "platform/sources/failure_trap.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "platform/clock.h"
#include "platform/linux/perf/event_sets.h"
#include "platform/linux/perf/perf_plan.h"
#include "platform/linux/perf/thread_filter.h"
#include "platform/linux/perf/tracefs.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

constexpr std::size_t kSignalStackBytes = 60U << 10U;
constexpr std::size_t kFaultStackBytes = 15U << 10U;
constexpr std::size_t kSmallestFailureRingBytes = 32U << 10U;
constexpr Duration kSignalFilterLife = std::chrono::seconds(2);

std::string signal_filter() {
  std::string filter;
  for (const int signal : kFailureSignals)
    filter += fmt::format("{}sig == {}", filter.empty() ? "" : " || ", signal);
  return filter;
}

class PerfFailureTrap final : public FailureTrap {
 public:
  PerfFailureTrap(const Process& process, const Budget& budget, bool start_at_exec) : process_(process) {
    const WaitPlan plan = plan_waits(budget, process.threads().size());
    if (plan.failure_ring_bytes == 0) return;
    rings_ =
        CpuRings::open(plan.failure_ring_bytes, kSmallestFailureRingBytes, CpuRings::WhenFull::Overwrite);
    if (!rings_) return;
    const auto open_on_threads = [&](const std::string& filter) {
      attributes_.disabled = attributes_.enable_on_exec = start_at_exec ? 1 : 0;
      event_sets_ = open_event_sets(process, rings_, attributes_, plan.event_sets, filter);
    };

    if (const Tracepoint delivery(open_tracefs(), "signal/signal_deliver"); delivery.id() != 0) {
      signal_ = delivery.field("sig");
      handler_ = delivery.field("sa_handler");
      set_attributes(delivery.attributes(), kSignalStackBytes);
      if (is_in_outermost_pid_namespace()) open_on_cpus();
      if (!is_set()) open_on_threads(signal_filter());
    }
    sees_signals_ = is_set();
    if (sees_signals_) return;

    set_attributes(perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS), kFaultStackBytes);
    attributes_.sample_period = 1;
    attributes_.exclude_kernel = 1;
    open_on_threads({});
  }

  void refresh() override {
    if (filter_ &&
        (filter_->has_wrapped() || (filter_->age() > kSignalFilterLife && filter_->passes_newer_threads())))
      open_on_cpus();
  }

  bool is_set() const { return !event_sets_.empty(); }
  bool sees_signals() const override { return sees_signals_; }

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
  void set_attributes(const perf_event_attr& attributes, std::size_t stack_bytes) {
    attributes_ = attributes;
    ask_for_user_stack(attributes_, std::min(stack_bytes, rings_.bytes_each() / 2));
    attributes_.write_backward = 1;
  }

  // A tracepoint event on a thread slows each of its context switches by over a microsecond.
  void open_on_cpus() {
    ThreadFilter threads("common_pid", [this] { return process_.threads(); });
    auto events = EventSet::open(rings_, attributes_, Tid{-1},
                                 fmt::format("({}) && ({})", signal_filter(), threads.text()));
    if (!events) return;
    event_sets_.clear();
    event_sets_.push_back(std::move(*events));
    filter_ = std::move(threads);
  }

  const Process& process_;
  perf_event_attr attributes_{};
  std::optional<ThreadFilter> filter_;  // none if the events are on the threads
  Timestamp newest_trapped_;
  CpuRings rings_;
  std::vector<EventSet> event_sets_;
  bool sees_signals_ = false;
  TraceField signal_;
  TraceField handler_;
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
