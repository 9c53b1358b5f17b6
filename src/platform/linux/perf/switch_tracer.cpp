#include "platform/sources/switch_tracer.h"

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "platform/linux/perf/event_sets.h"
#include "platform/linux/perf/perf_plan.h"
#include "platform/linux/proc/refusal.h"

namespace rsvp {
namespace {

constexpr std::size_t kSmallestSwitchRingBytes = 16U << 10U;

std::optional<SwitchRecord> to_switch(const PerfRecord& raw) {
  using Kind = SwitchRecord::Kind;
  if (raw.type == PERF_RECORD_SWITCH) {
    const Kind kind = (raw.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0           ? Kind::Ran
                      : (raw.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? Kind::Preempted
                                                                              : Kind::Blocked;
    return SwitchRecord{.time = raw.time, .tid = raw.tid, .kind = kind, .pid = raw.pid};
  }
  const auto record = to_record(raw);
  if (!record) return std::nullopt;
  if (const auto* created = std::get_if<Record::Created>(&record->what))
    return SwitchRecord{raw.time,   record->tid, Kind::Created, created->parent, created->parent_process,
                        record->pid};
  const auto* renamed = std::get_if<Record::Renamed>(&record->what);
  const bool has_ended = std::holds_alternative<Record::Ended>(record->what);
  if (!has_ended && (renamed == nullptr || !renamed->by_exec)) return std::nullopt;
  return SwitchRecord{
      .time = raw.time, .tid = record->tid, .kind = has_ended ? Kind::Ended : Kind::Ran, .pid = record->pid};
}

class PerfSwitchTracer final : public SwitchTracer {
 public:
  PerfSwitchTracer(const ProcessSet& processes, const Budget& budget, bool start_at_exec)
      : processes_(processes), plan_(plan_waits(budget, processes.threads().size())) {
    if (plan_.event_sets == 0)
      throw Error("the target has too many threads for the file descriptors that are left: raise ulimit -n");
    errno = ENOMEM;
    if (plan_.switch_ring_bytes > 0)
      rings_ = CpuRings::open(plan_.switch_ring_bytes, kSmallestSwitchRingBytes);

    attributes_.exclude_kernel = attributes_.context_switch = 1;
    attributes_.task = attributes_.comm = attributes_.comm_exec = 1;
    inherit_within(processes, attributes_);
    perf_event_attr first = attributes_;
    first.disabled = first.enable_on_exec = start_at_exec ? 1 : 0;
    if (rings_) event_sets_ = open_event_sets(processes, rings_, first, plan_.event_sets);
    const int error = errno;
    if (event_sets_.empty()) throw Error(explain_no_perf(gather_access_facts(processes.any()), error));
  }

  bool is_complete() const override { return false; }

  void add(const Process& process) override {
    if (is_closed_) return;

    std::erase_if(event_sets_, std::mem_fn(&EventSet::have_all_threads_ended));
    const std::size_t left = plan_.event_sets - event_sets_.size();
    for (EventSet& event_set : open_event_sets(ProcessSet(process), rings_, attributes_, left))
      event_sets_.push_back(std::move(event_set));
  }

  void drain_switches(Timestamp until, std::vector<SwitchRecord>& into) override {
    bool is_lost = false;
    const auto handle = [&](const PerfRecord& raw, const PerfRing& ring) {
      if (const auto record = to_switch(raw); record && !is_lost) into.push_back(*record);
      // The kernel reports a loss only with the next record on that CPU, which may be much later.
      if (ring.was_full() && ring.is_drained() && !std::exchange(is_lost, true))
        into.push_back({raw.time, {}, SwitchRecord::Kind::Lost});
    };
    const std::vector<PerfRing*> rings = rings_.all();
    drain_in_order(rings, handle, until);
    const bool failed_to_open = is_closed_ && attributes_.disabled == 0;
    if (failed_to_open) open_or_close();
    if (!is_lost && (failed_to_open || std::ranges::any_of(rings, &PerfRing::was_full)))
      into.push_back({until, {}, SwitchRecord::Kind::Lost});
  }

  void enable_switches(bool enabled) override {
    attributes_.disabled = enabled ? 0 : 1;
    for (const EventSet& event_set : event_sets_) event_set.set_enabled(enabled);
    open_or_close();
  }

  void close_when_disabled(bool closes) override {
    closes_ = closes;
    open_or_close();
  }

  ProcessName name_of(Pid /*waker*/) const override { return {}; }

 private:
  // With too many threads by now it cannot reopen, and each drain tries again.
  void open_or_close() {
    const bool is_wanted = attributes_.disabled == 0 || !closes_;
    if (!is_wanted && 2 * processes_.threads().size() <= plan_.event_sets) {
      event_sets_.clear();
      is_closed_ = true;
    } else if (is_wanted && is_closed_) {
      event_sets_ = open_event_sets(processes_, rings_, attributes_, plan_.event_sets);
      is_closed_ = event_sets_.empty();
    }
  }

  const ProcessSet& processes_;
  bool closes_ = false;
  bool is_closed_ = false;
  WaitPlan plan_;
  perf_event_attr attributes_ = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  CpuRings rings_;
  std::vector<EventSet> event_sets_;
};

}  // namespace

std::unique_ptr<SwitchTracer> SwitchTracer::start(const ProcessSet& processes, const Budget& budget,
                                                  bool start_at_exec) {
  return std::make_unique<PerfSwitchTracer>(processes, budget, start_at_exec);
}

}  // namespace rsvp
