#include "platform/sources/call_probes.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "platform/clock.h"
#include "platform/linux/cpu_abi.h"
#include "platform/linux/probes/breakpoints.h"
#include "platform/linux/probes/uprobes.h"

namespace rsvp {
namespace {

class PerfCallProbes final : public CallProbes {
 public:
  PerfCallProbes(const Process& process, const Budget& budget)
      : process_(process), breakpoints_(process, budget), uprobes_(process) {}

  // Where breakpoints cannot be used, trying one is how the user learns why there are no probes.
  ProbeCapacity capacity() override {
    const std::size_t uprobes = uprobes_.capacity();
    return {kBreakpointsSurvivePtrace || uprobes == 0 ? breakpoints_.capacity() : 0, uprobes};
  }

  Outcome place(const ProbeSite& site, ProbeKind kind) override {
    const Outcome outcome =
        kind == ProbeKind::Uprobe ? Outcome{uprobes_.place(site)} : breakpoints_.place(site);
    if (!outcome.is_placed) return outcome;
    const Timestamp now = monotonic_now();
    placed_at_[site.address] = now;
    records_.push_back({ProbeRecord::Type::Placed, now, site.address});
    return outcome;
  }

  void remove(Address address) override { remove(address, ProbeRecord::Type::Removed); }

  std::vector<ProbeRecord> take() override {
    for (const Address address : breakpoints_.expired()) remove(address, ProbeRecord::Type::Expired);
    const std::vector<Tid> ended = uprobes_.ended_threads();
    const Timestamp now = monotonic_now();
    std::optional<Timestamp> full_since;
    for (PerfRing* ring : breakpoints_.rings()) drain(*ring, ProbeKind::Breakpoint, full_since);
    for (PerfRing* ring : uprobes_.rings()) drain(*ring, ProbeKind::Uprobe, full_since);

    if (full_since) {
      // The other rings' hits would look like a complete account of that time.
      std::erase_if(records_, [&](const ProbeRecord& record) {
        return record.type == ProbeRecord::Type::Hit && record.time > *full_since;
      });
      records_.push_back({ProbeRecord::Type::Lost, *full_since});
    }
    uprobes_.follow_threads(ended);

    // Later ones wait, since a ring that was drained earlier may have more from before them.
    std::ranges::stable_sort(records_, {}, &ProbeRecord::time);
    const auto later = std::ranges::upper_bound(records_, now, {}, &ProbeRecord::time);
    std::vector<ProbeRecord> taken(std::move_iterator(records_.begin()), std::move_iterator(later));
    records_.erase(records_.begin(), later);
    std::erase_if(placed_at_, [&](const auto& entry) { return entry.second < now; });
    return taken;
  }

 private:
  void remove(Address address, ProbeRecord::Type type) {
    records_.push_back({type, monotonic_now(), address});
    breakpoints_.remove(address);
    uprobes_.remove(address);
  }

  // The kernel reports a loss only with the next record that it can write, which may never come. So a ring
  // that has no space for two more hits counts as having lost some.
  void drain(PerfRing& ring, ProbeKind kind, std::optional<Timestamp>& full_since) {
    std::size_t filled = 0;
    std::size_t largest = 0;
    Timestamp last;
    ring.load_head();
    while (const auto raw = ring.next()) {
      filled += raw->size_in_ring();
      largest = std::max(largest, raw->size_in_ring());
      last = raw->time;
      if (raw->type == PERF_RECORD_SAMPLE && raw->pid == process_.pid()) add_hit(*raw, kind);
      if (raw->type == PERF_RECORD_LOST) records_.push_back({ProbeRecord::Type::Lost, last});
    }
    if (filled + (2 * largest) > ring.capacity()) full_since = std::min(last, full_since.value_or(last));
  }

  void add_hit(const PerfRecord& raw, ProbeKind kind) {
    PerfFields fields(raw.body);
    const auto state = take_user_stack(fields);
    if (!state) return;
    const Address address{state->registers[kInstructionPointer]};
    // While it was being placed, only some threads had it.
    if (const auto fresh = placed_at_.find(address); fresh != placed_at_.end() && raw.time < fresh->second)
      return;
    records_.push_back({ProbeRecord::Type::Hit,
                        raw.time,
                        address,
                        kind,
                        raw.tid,
                        state->registers,
                        {state->bytes.begin(), state->bytes.end()}});
  }

  const Process& process_;
  Breakpoints breakpoints_;
  Uprobes uprobes_;
  std::map<Address, Timestamp> placed_at_;  // since the last take()
  std::vector<ProbeRecord> records_;
};

}  // namespace

std::unique_ptr<CallProbes> CallProbes::create(const Process& process, const Budget& budget) {
  return std::make_unique<PerfCallProbes>(process, budget);
}

}  // namespace rsvp
