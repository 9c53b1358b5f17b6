#include "platform/sources/fault_sampler.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "platform/linux/perf/event_sets.h"
#include "platform/linux/perf/perf_plan.h"
#include "platform/linux/proc/refusal.h"

namespace rsvp {
namespace {

// A ring holds at least this many samples, less one, even if that cuts their stacks short.
constexpr std::size_t kFaultSamplesInARing = 8;

class PerfFaultSampler final : public FaultSampler {
 public:
  PerfFaultSampler(const ProcessSet& processes, const Budget& budget, KernelSamplerOptions beside)
      : processes_(processes), attributes_(perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS)) {
    const std::vector<Tid> threads = processes.threads();
    const FaultPlan plan = plan_faults(budget, threads.size(), beside.period);
    event_sets_left_ = plan.event_sets;
    inherit_within(processes, attributes_);
    if (!open_perf_event(attributes_, Tid{0}, -1)) attributes_.exclude_kernel = 1;
    coarse_rings_ = CpuRings::open(plan.coarse_ring_bytes, kSmallestFaultRingBytes);
    if (!coarse_rings_) refuse();

    if (threads.size() > event_sets_left_) {
      // The main thread is the likeliest to create more.
      watched_.emplace();
      watch_active({threads.data(), 1});
    } else {
      open(FaultGrade::Coarse, beside.start_at_exec);
    }
    if (!is_on(FaultGrade::Coarse)) refuse();

    // The fine grade is skipped unless it leaves as many event sets for the Burst grade.
    if (2 * threads.size() > event_sets_left_ || plan.fine_ring_bytes == 0) return;
    fine_rings_ = CpuRings::open(plan.fine_ring_bytes, kSmallestFaultRingBytes);
    if (!fine_rings_) return;
    open(FaultGrade::Fine, beside.start_at_exec);
  }

  bool is_on(FaultGrade grade) const override { return grades_.at(static_cast<std::size_t>(grade)).is_on; }

  void set_on(FaultGrade grade, bool on) override {
    Events& events = events_of(grade);
    if (events.is_on == on) return;
    if (grade == FaultGrade::Burst && events.event_sets.empty()) return open(grade, false);
    for (const EventSet& event_set : events.event_sets) event_set.set_enabled(on);
    events.is_on = on && !events.event_sets.empty();
  }

  void watch_active(std::span<const Tid> active) override {
    if (!watched_) return;
    Events& events = events_of(FaultGrade::Coarse);
    for (const Tid tid : active) {
      if (event_sets_left_ == 0 || (!events.is_on && !events.event_sets.empty()) ||
          !watched_->insert(tid).second)
        continue;
      auto event_set = EventSet::open(coarse_rings_, attributes_for(FaultGrade::Coarse), tid);
      if (!event_set) continue;
      events.add(std::move(*event_set));
      events.is_on = true;
      --event_sets_left_;
    }
  }

  std::vector<int> descriptors() const override {
    std::vector<int> all;
    for (const auto& [cpu, ring] : coarse_rings_.by_cpu()) all.push_back(ring->event().get());
    return all;
  }

  void drain(const std::function<void(const FaultSample&)>& handle) override {
    std::vector<PerfRing*> rings = fine_rings_.all();
    std::map<const PerfRing*, std::size_t> fine_bytes;
    for (const PerfRing* ring : rings) fine_bytes[ring] = 0;
    for (PerfRing* ring : coarse_rings_.all()) rings.push_back(ring);

    const auto take = [&](const PerfRecord& raw, const PerfRing& ring) {
      if (raw.type != PERF_RECORD_SAMPLE) return;
      PerfFields fields(raw.body);
      auto stack = take_user_stack(fields);
      FaultSample sample{raw.time, raw.tid, fields.at_end() ? FaultGrade::Coarse : FaultGrade::Burst};
      if (const auto used = fine_bytes.find(&ring); used != fine_bytes.end()) {
        const std::size_t bytes = raw.size_in_ring();
        used->second += bytes;
        sample.grade = FaultGrade::Fine;
        sample.fills_buffer = used->second + bytes >= fine_rings_.bytes_each();
      }
      if (!stack || events_of(sample.grade).is_duplicate(raw, ring)) return;
      sample.stack = std::move(*stack);
      sample.pid = raw.pid;
      handle(sample);
    };
    drain_in_order(rings, take);
    for (Events& events : grades_) events.duplicates.limit();
  }

 private:
  // Where several events sample one fault, Linux 6.12 gives each sample the id and the time of the first. So
  // an id means nothing unless it is one of the grade's own.
  struct Events {
    std::vector<EventSet> event_sets;
    std::set<std::uint64_t> ids;
    DuplicateFilter duplicates;
    std::pair<Tid, Timestamp> last_sample;
    bool is_on = false;

    void add(EventSet event_set) {
      for (const Descriptor& event : event_set.events()) {
        if (std::uint64_t id = 0; ioctl(event.get(), PERF_EVENT_IOC_ID, &id) == 0) ids.insert(id);
      }
      event_sets.push_back(std::move(event_set));
    }

    bool is_duplicate(const PerfRecord& sample, const PerfRing& ring) {
      const std::pair moment(sample.tid, sample.time);
      if (std::exchange(last_sample, moment) == moment) return true;
      return ids.contains(sample.event) && !duplicates.is_first(sample, ring);
    }
  };

  Events& events_of(FaultGrade grade) { return grades_.at(static_cast<std::size_t>(grade)); }
  const CpuRings& rings_of(FaultGrade grade) const {
    return grade == FaultGrade::Fine ? fine_rings_ : coarse_rings_;
  }

  perf_event_attr attributes_for(FaultGrade grade) const {
    perf_event_attr attributes = attributes_;
    attributes.sample_period = faults_per_sample(grade);
    // An otherwise unused word after the stack tells these from the coarse samples in the same ring.
    if (grade == FaultGrade::Burst) attributes.sample_type |= PERF_SAMPLE_DATA_SRC;
    ask_for_user_stack(attributes, std::min(KernelSampler::kStackBytes,
                                            rings_of(grade).bytes_each() / kFaultSamplesInARing));
    return attributes;
  }

  void open(FaultGrade grade, bool start_at_exec) {
    perf_event_attr attributes = attributes_for(grade);
    attributes.disabled = attributes.enable_on_exec = start_at_exec ? 1 : 0;
    Events& events = events_of(grade);
    for (EventSet& event_set : open_event_sets(processes_, rings_of(grade), attributes, event_sets_left_))
      events.add(std::move(event_set));
    events.is_on = !events.event_sets.empty();
    event_sets_left_ -= events.event_sets.size();
  }

  [[noreturn]] void refuse() const {
    const int error = errno;
    throw Error(explain_no_perf(gather_access_facts(processes_.any()), error));
  }

  const ProcessSet& processes_;
  perf_event_attr attributes_;
  std::size_t event_sets_left_ = 0;  // for all grades together
  CpuRings fine_rings_;              // separate, so that a flood of fine samples crowds out no other
  CpuRings coarse_rings_;
  std::array<Events, 3> grades_;

  std::optional<std::set<Tid>> watched_;  // none if all threads are
};

}  // namespace

std::unique_ptr<FaultSampler> FaultSampler::start(const ProcessSet& processes, const Budget& budget,
                                                  KernelSamplerOptions beside) {
  return std::make_unique<PerfFaultSampler>(processes, budget, beside);
}

}  // namespace rsvp
