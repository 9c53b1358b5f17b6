#include "platform/sources/switch_tracer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "platform/linux/perf/perf_plan.h"
#include "platform/linux/perf/wake_ups.h"
#include "platform/linux/proc/procfs.h"
#include "platform/linux/proc/refusal.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr std::size_t kSmallestSwitchRingBytes = 16U << 10U;
constexpr std::size_t kStacksPerRing = 64;
constexpr std::size_t kMaxRememberedNames = 2048;
// In sched_switch's prev_state. Being stopped, as by rsvp's own ptrace, is neither.
constexpr std::uint64_t kInterruptibleSleep = 1;
constexpr std::uint64_t kUninterruptibleSleep = 2;

class PerfSwitchTracer final : public SwitchTracer {
 public:
  PerfSwitchTracer(const Process& process, const Budget& budget, bool start_at_exec)
      : process_(process),
        start_at_exec_(start_at_exec),
        plan_(plan_waits(budget, process.threads().size())) {
    if (plan_.event_sets == 0)
      throw Error("the target has too many threads for the file descriptors that are left: raise ulimit -n");
    errno = ENOMEM;
    if (plan_.switch_ring_bytes > 0)
      switch_rings_ = CpuRings::open(plan_.switch_ring_bytes, kSmallestSwitchRingBytes);
    if (!switch_rings_) throw Error(explain_no_perf(gather_access_facts(process), errno));

    const Descriptor tracefs = open_tracefs();
    wake_ups_ = WakeUps::start(process, switch_rings_, tracefs);
    // The switch records share the event for local packets, which saves an event set per thread.
    const Tracepoint packets(tracefs, "net/netif_rx");
    if (wake_ups_ && packets.id() != 0) open_switches(packets.attributes(), "!(common_flags & 0x58)");
    if (!switches_.are_available()) {
      perf_event_attr idle = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
      idle.exclude_kernel = 1;
      open_switches(idle, {});
    }
    if (!switches_.are_available()) throw Error(explain_no_perf(gather_access_facts(process), errno));
    open_stacks(Tracepoint(tracefs, "sched/sched_switch"));
  }

  bool takes_stacks() const override { return stacks_.are_available(); }

  std::optional<std::string> waker_refusal() const override {
    if (wake_ups_) return std::nullopt;
    return (geteuid() == 0 ? "tracepoints are out of reach here" : "only root sees wake-ups") +
           advice_on_rights(own_rights(), ": ");
  }

  void drain_switches(Timestamp until, std::vector<SwitchRecord>& into) override {
    bool is_lost = false;
    const auto handle = [&](const PerfRecord& raw, const PerfRing& ring) {
      if (const auto record = decode(raw); record && !is_lost) into.push_back(*record);
      // The kernel reports a loss only with the next record on that CPU, which may be much later.
      if (ring.was_full() && ring.is_drained() && !std::exchange(is_lost, true))
        into.push_back({raw.time, {}, SwitchRecord::Kind::Lost});
    };
    const std::vector<PerfRing*> rings = switch_rings_.all();
    drain_in_order(rings, handle, until);
    if (!is_lost && std::ranges::any_of(rings, &PerfRing::was_full))
      into.push_back({until, {}, SwitchRecord::Kind::Lost});
    if (wake_ups_) wake_ups_->refresh(until);
  }

  std::uint64_t drain_stacks(Timestamp until,
                             const std::function<void(const BlockingStack&)>& handle) override {
    std::uint64_t lost = 0;
    const auto decode_stack = [&](const PerfRecord& raw, const PerfRing&) {
      PerfFields fields(raw.body);
      if (raw.type == PERF_RECORD_LOST) lost += fields.take<std::array<std::uint64_t, 2>>()[1];
      if (raw.type != PERF_RECORD_SAMPLE || raw.pid != process_.pid()) return;
      const auto data = take_trace_data(fields);
      if (wake_ups_) wake_ups_->note_outer_tid(raw.tid, Tid::at(outer_tid_.read(data)));
      if (const auto stack = take_user_stack(fields))
        handle({raw.time, raw.tid, (sleep_state_.read(data) & kUninterruptibleSleep) != 0, *stack});
    };
    drain_in_order(stack_rings_.all(), decode_stack, until);
    return lost;
  }

  bool enable_switches(bool enabled) override {
    switches_.set_enabled(enabled);
    if (wake_ups_) wake_ups_->set_enabled(enabled && switches_.are_available());
    return switches_.are_available();
  }

  void enable_stacks(bool enabled) override { stacks_.set_enabled(enabled); }

  void set_threads(const std::vector<Tid>& threads) override {
    if (wake_ups_) wake_ups_->set_threads(threads);
  }

  std::unordered_map<Tid, ThreadName> take_new_names() override { return std::exchange(new_names_, {}); }

  ProcessName name_of(Pid waker) const override {
    if (const auto stat = procfs::parse_stat(procfs::read(fmt::format("/proc/{}/stat", waker.value))))
      return {stat->name, stat->is_kernel_thread};
    const auto known = names_.find(waker);
    return {known == names_.end() ? "[unknown]" : known->second};
  }

 private:
  PausableEventSets open(const CpuRings& rings, perf_event_attr attributes, const std::string& filter) const {
    attributes.disabled = attributes.enable_on_exec = start_at_exec_ ? 1 : 0;
    return {process_, rings, attributes, plan_.event_sets, filter};
  }

  void open_switches(perf_event_attr attributes, const std::string& filter) {
    attributes.context_switch = attributes.task = attributes.comm = attributes.comm_exec = 1;
    switches_ = open(switch_rings_, attributes, filter);
  }

  void open_stacks(const Tracepoint& switching) {
    if (switching.id() == 0 || plan_.stack_ring_bytes == 0) return;
    stack_rings_ = CpuRings::open(plan_.stack_ring_bytes, kSmallestRingBytes);
    if (!stack_rings_) return;
    perf_event_attr attributes = switching.attributes();
    ask_for_user_stack(attributes, std::clamp(stack_rings_.bytes_each() / kStacksPerRing,
                                              KernelSampler::kStackBytes / 2, KernelSampler::kStackBytes));
    stacks_ = open(stack_rings_, attributes,
                   fmt::format("prev_state & {}", kInterruptibleSleep | kUninterruptibleSleep));
    if (!stacks_.are_available()) {
      stacks_ = {};
      stack_rings_ = {};
    }
    sleep_state_ = switching.field("prev_state");
    outer_tid_ = switching.field("prev_pid");
  }

  std::optional<SwitchRecord> decode(const PerfRecord& raw) {
    using Kind = SwitchRecord::Kind;
    if (raw.type == PERF_RECORD_SWITCH) {
      if (raw.pid != process_.pid()) return std::nullopt;
      if ((raw.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) return SwitchRecord{raw.time, raw.tid, Kind::Ran};
      const bool is_preempted = (raw.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
      return SwitchRecord{raw.time, raw.tid, is_preempted ? Kind::Preempted : Kind::Blocked};
    }
    if (raw.type != PERF_RECORD_SAMPLE) {
      const auto decoded = to_record(raw);
      return decoded ? decode_lifecycle(*decoded, raw.pid) : std::nullopt;
    }
    PerfFields fields(raw.body);
    const auto data = take_trace_data(fields);
    if (wake_ups_->is_wake_up(data)) return wake_ups_->decode(raw, data);
    wake_ups_->note_packet(raw);
    return std::nullopt;
  }

  // The events on the CPUs report other processes too, and the target's a second time.
  std::optional<SwitchRecord> decode_lifecycle(const Record& record, Pid actor) {
    const auto* created = std::get_if<Record::Created>(&record.what);
    const auto* renamed = std::get_if<Record::Renamed>(&record.what);
    const bool has_execed = renamed != nullptr && renamed->by_exec;
    if (record.pid != process_.pid()) {
      if (names_.size() > kMaxRememberedNames) names_.clear();
      if (has_execed) names_[record.pid] = renamed->name;
      if (created != nullptr && wake_ups_ && actor == process_.pid()) names_[record.pid] = own_name();
      return std::nullopt;
    }
    if (std::holds_alternative<Record::Ended>(record.what)) {
      if (wake_ups_) wake_ups_->remove_thread(record.tid);
      return SwitchRecord{record.time, record.tid, SwitchRecord::Kind::Ended};
    }
    if (renamed != nullptr) new_names_[record.tid] = {std::string(renamed->name), record.time};
    if (created == nullptr && !has_execed) return std::nullopt;
    if (wake_ups_) wake_ups_->add_thread(record.tid);
    if (created != nullptr)
      return SwitchRecord{record.time, record.tid, SwitchRecord::Kind::Created, created->parent, record.pid};
    name_ = renamed->name;
    return SwitchRecord{record.time, record.tid, SwitchRecord::Kind::Ran};
  }

  const std::string& own_name() {
    if (name_.empty()) name_ = name_of(process_.pid()).name;
    return name_;
  }

  const Process& process_;
  bool start_at_exec_;
  WaitPlan plan_;
  CpuRings switch_rings_;
  CpuRings stack_rings_;
  PausableEventSets switches_;
  PausableEventSets stacks_;
  std::unique_ptr<WakeUps> wake_ups_;
  TraceField sleep_state_;
  TraceField outer_tid_;
  std::string name_;
  std::unordered_map<Tid, ThreadName> new_names_;
  std::unordered_map<Pid, std::string> names_;  // of processes that have recently started
};

}  // namespace

std::unique_ptr<SwitchTracer> SwitchTracer::start(const Process& process, const Budget& budget,
                                                  bool start_at_exec) {
  return std::make_unique<PerfSwitchTracer>(process, budget, start_at_exec);
}

}  // namespace rsvp
