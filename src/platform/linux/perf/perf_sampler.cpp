#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "platform/clock.h"
#include "platform/linux/perf/clock_detuning.h"
#include "platform/linux/perf/event_sets.h"
#include "platform/linux/perf/perf_plan.h"
#include "platform/linux/proc/refusal.h"
#include "platform/sources/kernel_sampler.h"

namespace rsvp {
namespace {

// A thread event that has been idle this long is closed in favour of an active thread.
constexpr Duration kThreadEventIdleLimit = std::chrono::milliseconds(250);
// A thread created this soon after its parent's events were opened may have inherited only some of them.
constexpr Duration kInheritanceMargin = std::chrono::milliseconds(2);
constexpr Duration kQuietBeforeReopening = std::chrono::milliseconds(150);

// With fewer, a ring overflows whenever rsvp has to wait for a CPU. Shorter stacks are the lesser loss.
constexpr std::size_t kSamplesInARing = 16;
// When not all threads get an event set, tracking them delays rsvp's drains.
constexpr std::size_t kSamplesInARingWithManyThreads = 32;
constexpr std::size_t kLeastStackBytes = kSmallestRingBytes / kSamplesInARing;
// The size of a record must fit in 16 bits, and the kernel trims the copy to keep it so.
constexpr std::size_t kMostStackBytes = 65'528;
// Shared rings that hold this many drain intervals are not polled: the timeout comes soon enough.
constexpr std::int64_t kDrainsInAnAmpleRing = 3;

// Without samples, a ring only has to hold the mappings of a round's execs.
constexpr std::size_t kLifecycleRingBytes = 256U << 10U;

// At a higher rate, the samples themselves would take much of a burst.
constexpr Duration kShortestPeriodInBurst = std::chrono::microseconds(35);

// The time to turn an event of the calling thread on and off, as the kernel does at a switch.
Duration time_to_toggle(perf_event_attr attributes) {
  attributes.disabled = 1;
  // Only the timer that is due first has to be set in the hardware, so this one must be.
  attributes.sample_period = std::min<std::uint64_t>(attributes.sample_period, 100'000);
  const Descriptor event = open_perf_event(attributes, Tid{0}, -1);
  std::array<Duration, 15> times{};
  for (Duration& time : times) {
    const Timestamp start = monotonic_now();
    ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
    ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
    time = monotonic_now() - start;
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// Samples the target with the CPU clock, within a budget of descriptors. A thread is covered in two ways:
//
//   1. The thread has an event set, its own or inherited. members_ follows these through fork, exit and exec.
//   2. Once event sets have run out, an active thread gets a thread event, or takes over an idle one.
//
// A thread can be covered twice, yet each of its samples must count once. So accept() takes only the thread
// event's samples if there is one, and otherwise only those of the first event seen on each CPU.
class PerfSampler final : public KernelSampler {
 public:
  PerfSampler(const ProcessSet& processes, const Budget& budget, KernelSamplerOptions options)
      : processes_(processes),
        period_(options.period),
        attributes_(options.period > Duration{} ? sampling_attributes(options.period)
                                                : lifecycle_attributes()),
        detuning_(options.period, monotonic_now()) {
    perf_event_attr trial = attributes_;
    trial.disabled = 1;
    if (!open_perf_event(trial, Tid{0}, -1)) attributes_.exclude_kernel = 1;
    if (options.kernel_frames && includes_kernel_time()) ask_for_kernel_frames(attributes_);

    const std::vector<Tid> threads = processes.threads();
    plan_ = plan_perf(budget, threads.size(), takes_samples() ? options.period : std::chrono::seconds(1));
    shared_rings_ =
        CpuRings::open(takes_samples() ? plan_.shared_ring_bytes : kLifecycleRingBytes, kSmallestRingBytes);
    if (!shared_rings_) refuse(errno);
    const bool all_fit = threads.size() <= plan_.event_sets;
    if (!all_fit) samples_in_a_ring_ = kSamplesInARingWithManyThreads;
    set_stack_bytes_ = stack_bytes_in(shared_rings_.bytes_each(), kStackBytes);

    // Half of the event sets are left for threads that wake later.
    open_event_sets(
        all_fit ? threads : busiest_threads(processes, std::max<std::size_t>(1, plan_.event_sets / 2)),
        options.start_at_exec);
    // Threads created meanwhile, to a parent that was not yet watched, turn up in a second list.
    if (all_fit) open_event_sets(processes.threads(), options.start_at_exec);
  }

  void add(const Process& process) override {
    for (const Tid tid : process.threads()) {
      if (!members_.contains(tid)) open_event_set(tid, false);
    }
  }

  void remove(Pid /*pid*/) override {}

  // Inherited events keep the period that they were created with.
  bool set_period(Duration /*period*/) override { return false; }

  bool includes_kernel_time() const override { return attributes_.exclude_kernel == 0; }

  // Setting the clock's timer is cheap on some machines, and leaves the virtual machine on others.
  Duration cost_per_switch() override {
    if (!cost_per_switch_) cost_per_switch_ = time_to_toggle(attributes_);
    return *cost_per_switch_;
  }

  bool can_burst() const override {
    return period_ / kBurstSpeedUp >= kShortestPeriodInBurst &&
           2 * processes_.threads().size() <= plan_.event_sets;
  }

  // Even a disabled clock slows each switch, so it is closed for a rest. Forks and mappings must not be
  // missed meanwhile, so they get events of their own for as long as the bursts go on.
  void set_phase(SamplingPhase phase) override {
    const bool is_continuous = phase == SamplingPhase::Continuous;
    if (!is_continuous && lifecycle_sets_.empty()) {
      perf_event_attr lifecycle = lifecycle_attributes();
      lifecycle.exclude_kernel = attributes_.exclude_kernel;
      inherit_within(processes_, lifecycle);
      lifecycle_sets_ = rsvp::open_event_sets(processes_, shared_rings_, lifecycle, plan_.event_sets);
    }
    event_sets_.clear();
    members_.clear();
    for (const auto& [tid, thread_event] : thread_events_) ended_.push_back(tid);
    is_resting_ = phase == SamplingPhase::Rest;
    if (is_resting_) return;

    attributes_.sample_period =
        static_cast<std::uint64_t>((is_continuous ? period_ : period_ / kBurstSpeedUp).count());
    attributes_.task = attributes_.comm = attributes_.comm_exec = attributes_.mmap = attributes_.mmap2 =
        is_continuous ? 1 : 0;
    reopened_at_ = monotonic_now();
    bursts_since_ = is_continuous ? Timestamp::max() : reopened_at_;
    for (const Tid tid : processes_.threads()) open_event_set(tid, false);
    if (is_continuous) lifecycle_sets_.clear();
  }

  void lengthen_copy(Tid tid, std::size_t copied) override {
    // A copy also ends at a page that is not in memory, and then a longer one would end there too.
    if (copied >= stack_bytes_of(tid)) to_lengthen_.insert(tid);
  }

  bool wait(Duration timeout, std::span<const int> also_for) override {
    std::vector<pollfd> descriptors;
    for (const int descriptor : also_for) descriptors.push_back({.fd = descriptor, .events = POLLIN});
    // A wake-up by a ring comes from the target's CPU, and tends to pull rsvp onto that CPU.
    const auto ring_lasts =
        Duration(attributes_.sample_period * shared_rings_.bytes_each() / set_stack_bytes_);
    if (!takes_samples() || ring_lasts < kDrainsInAnAmpleRing * (monotonic_now() + timeout - drained_at_)) {
      for (const auto& [cpu, ring] : shared_rings_.by_cpu())
        descriptors.push_back({.fd = ring->event().get(), .events = POLLIN});
    }
    for (const auto& [tid, thread_event] : thread_events_)
      descriptors.push_back({.fd = thread_event.ring->event().get(), .events = POLLIN});
    const timespec limit = to_timespec(timeout);
    const bool timed_out = ppoll(descriptors.data(), descriptors.size(), &limit, nullptr) == 0;

    // The event of a thread that has ended would end every poll at once from now on.
    auto answer = descriptors.end() - static_cast<std::ptrdiff_t>(thread_events_.size());
    for (const auto& [tid, thread_event] : thread_events_) {
      if ((answer++->revents & POLLHUP) != 0) ended_.push_back(tid);
    }
    return timed_out;
  }

  Timestamp drain(const std::function<void(const Record&)>& handle) override {
    drained_at_ = monotonic_now();
    std::vector<PerfRing*> rings = shared_rings_.all();
    for (const auto& [tid, thread_event] : thread_events_) rings.push_back(thread_event.ring.get());
    drain_in_order(
        rings,
        [&](const PerfRecord& raw, const PerfRing& ring) {
          auto record = to_record(raw, attributes_.sample_type);
          if (!record || !accept(*record, raw, ring)) return;
          if (auto* sample = std::get_if<Record::Sampled>(&record->what)) {
            sample->weight = period_;
            sample->is_from_burst = record->time >= bursts_since_;
            if (!sample->is_from_burst) detuning_.note_sample(record->tid, ring.cpu());
          }
          handle(*record);
        },
        drained_at_);
    for (const Tid tid : std::exchange(ended_, {})) thread_events_.erase(tid);
    for (const Tid tid : std::exchange(to_lengthen_, {})) lengthen(tid);
    if (takes_samples() && bursts_since_ == Timestamp::max() && !is_resting_) detune_clocks();
    return drained_at_;
  }

  bool watches_all(std::span<const Tid> threads) const override {
    return std::ranges::all_of(
        threads, [this](Tid tid) { return members_.contains(tid) || thread_events_.contains(tid); });
  }

  void watch_active(std::span<const Tid> active, Timestamp now) override {
    for (const Tid tid : active) {
      if (const auto thread_event = thread_events_.find(tid); thread_event != thread_events_.end())
        thread_event->second.active_at = now;
    }
    if (!watches_all(active)) std::erase_if(event_sets_, std::mem_fn(&EventSet::have_all_threads_ended));
    for (const Tid tid : active) {
      if (!watches_all({&tid, 1}) && !open_event_set(tid, false))
        open_thread_event(tid, now, stack_bytes_in(plan_.thread_ring_bytes, kStackBytes));
    }
  }

 private:
  struct ThreadEvent {
    std::unique_ptr<PerfRing> ring;
    Timestamp active_at;
    std::size_t stack_bytes = 0;
  };

  bool takes_samples() const { return attributes_.sample_period > 0; }

  std::size_t stack_bytes_of(Tid tid) const {
    const auto thread_event = thread_events_.find(tid);
    return thread_event == thread_events_.end() ? set_stack_bytes_ : thread_event->second.stack_bytes;
  }

  std::size_t stack_bytes_in(std::size_t ring_bytes, std::size_t wanted) const {
    return std::clamp(ring_bytes / samples_in_a_ring_, kLeastStackBytes, wanted);
  }

  perf_event_attr attributes_for(std::size_t stack_bytes) const {
    perf_event_attr attributes = attributes_;
    attributes.sample_stack_user = static_cast<std::uint32_t>(stack_bytes);
    return attributes;
  }

  [[noreturn]] void refuse(int error) const {
    throw Error(explain_no_perf(gather_access_facts(processes_.any()), error));
  }

  // The size of the copy is fixed when an event is opened, and an inherited event cannot be closed alone. So
  // all event sets are reopened or, if there are too many threads, this one gets a thread event.
  void lengthen(Tid tid) {
    if (!thread_events_.contains(tid) && samples_in_a_ring_ != kSamplesInARingWithManyThreads) {
      const std::size_t before = set_stack_bytes_;
      set_stack_bytes_ = stack_bytes_in(shared_rings_.bytes_each(), kMostStackBytes);
      if (set_stack_bytes_ == before || reopen_event_sets()) return;
      set_stack_bytes_ = before;
    }
    const std::size_t longest = stack_bytes_in(plan_.thread_ring_bytes, kMostStackBytes);
    if (longest <= stack_bytes_of(tid)) return;
    thread_events_.erase(tid);
    open_thread_event(tid, monotonic_now(), longest);
  }

  void detune_clocks() {
    for (const auto& [tid, cpu, period] : detuning_.changes(drained_at_)) {
      if (const auto thread_event = thread_events_.find(tid); thread_event != thread_events_.end()) {
        set_event_period(thread_event->second.ring->event(), period);
        continue;
      }
      const auto own_set = [&, thread = tid] {
        return std::ranges::find(event_sets_, thread, &EventSet::tid);
      };
      if (own_set() == event_sets_.end() && members_.contains(tid)) give_all_own_clocks();
      if (const auto set = own_set(); set != event_sets_.end()) set->set_period(cpu, period);
    }
  }

  // An inherited clock keeps its period. Reopening restarts every thread's clock, so it gets ever rarer. It
  // also avoids a time of forks, since a child that is not yet known would be left without events.
  void give_all_own_clocks() {
    if (drained_at_ < own_clocks_due_ || drained_at_ - last_created_at_ < kQuietBeforeReopening) return;
    own_clocks_due_ = drained_at_ + (drained_at_ - started_at_);
    reopen_event_sets();
  }

  // The old ones go on sampling until the new ones are all open, and stay if one cannot be opened.
  bool reopen_event_sets() {
    if (is_resting_) return true;
    const std::vector<Tid> threads = processes_.threads();
    if (2 * threads.size() > plan_.event_sets) return false;
    auto old_event_sets = std::exchange(event_sets_, {});
    auto old_members = std::exchange(members_, {});
    for (const Tid tid : threads) {
      if (open_event_set(tid, false) || errno == ESRCH) continue;
      event_sets_ = std::move(old_event_sets);
      members_ = std::move(old_members);
      return false;
    }
    old_event_sets.clear();
    reopened_at_ = monotonic_now();
    for (const Tid tid : processes_.threads()) {
      if (!members_.contains(tid)) open_event_set(tid, false);
    }
    return true;
  }

  void open_event_sets(const std::vector<Tid>& threads, bool start_at_exec) {
    for (const Tid tid : threads) {
      if (members_.contains(tid) || open_event_set(tid, start_at_exec)) continue;
      if (event_sets_.empty() && errno != ESRCH) refuse(errno);
    }
  }

  bool open_event_set(Tid tid, bool start_at_exec) {
    if (is_resting_ || event_sets_.size() >= plan_.event_sets) return false;
    perf_event_attr attributes = attributes_for(set_stack_bytes_);
    inherit_within(processes_, attributes);
    attributes.disabled = attributes.enable_on_exec = start_at_exec ? 1 : 0;
    auto event_set = EventSet::open(shared_rings_, attributes, tid);
    if (!event_set) return false;
    event_sets_.push_back(std::move(*event_set));
    members_[tid] = start_at_exec ? Timestamp{} : monotonic_now() + kInheritanceMargin;
    return true;
  }

  void open_thread_event(Tid tid, Timestamp now, std::size_t stack_bytes) {
    if (is_resting_) return;
    if (thread_events_.size() >= plan_.thread_events) {
      const auto idlest = std::ranges::min_element(thread_events_, {},
                                                   [](const auto& entry) { return entry.second.active_at; });
      if (idlest == thread_events_.end() || now - idlest->second.active_at < kThreadEventIdleLimit) return;
      duplicates_.forget(idlest->first);
      thread_events_.erase(idlest);
    }
    auto ring = PerfRing::open(attributes_for(stack_bytes), tid, -1, plan_.thread_ring_bytes);
    if (ring) thread_events_[tid] = {std::move(ring), now, stack_bytes};
  }

  // Follows who is watched, and drops what is sampled twice.
  bool accept(const Record& record, const PerfRecord& raw, const PerfRing& ring) {
    if (std::holds_alternative<Record::Lost>(record.what)) return true;

    if (std::holds_alternative<Record::Sampled>(record.what)) {
      // A thread that was created during attach can have both inherited events and its own.
      if (const auto thread_event = thread_events_.find(record.tid); thread_event != thread_events_.end())
        return thread_event->second.ring.get() == &ring;
      if (record.time > reopened_at_) {
        duplicates_ = {};
        reopened_at_ = Timestamp::max();
      }
      return duplicates_.is_first(raw, ring);
    }
    if (const auto* created = std::get_if<Record::Created>(&record.what)) {
      last_created_at_ = record.time;
      const auto parent = members_.find(created->parent);
      if (parent != members_.end() && parent->second <= record.time) members_[record.tid] = {};
    } else if (const auto* renamed = std::get_if<Record::Renamed>(&record.what)) {
      // A thread that execs keeps its events, and takes the tid of the main thread, which has just ended.
      const auto is_this_ring = [&ring](const auto& shared) { return shared.second.get() == &ring; };
      if (renamed->by_exec && std::ranges::any_of(shared_rings_.by_cpu(), is_this_ring))
        members_[record.tid] = {};
    } else if (std::holds_alternative<Record::Ended>(record.what)) {
      members_.erase(record.tid);
      duplicates_.forget(record.tid);
    }
    return true;
  }

  const ProcessSet& processes_;
  Duration period_;
  perf_event_attr attributes_;
  ClockDetuning detuning_;
  Timestamp started_at_ = monotonic_now();
  Timestamp last_created_at_;
  Timestamp own_clocks_due_;
  bool is_resting_ = false;
  Timestamp bursts_since_ = Timestamp::max();

  PerfPlan plan_;
  std::optional<Duration> cost_per_switch_;
  std::size_t set_stack_bytes_ = kStackBytes;
  std::set<Tid> to_lengthen_;
  CpuRings shared_rings_;
  std::vector<EventSet> event_sets_;
  std::vector<EventSet> lifecycle_sets_;
  Timestamp drained_at_;
  std::size_t samples_in_a_ring_ = kSamplesInARing;
  std::unordered_map<Tid, Timestamp> members_;  // with an event set, and from when children inherit it
  std::unordered_map<Tid, ThreadEvent> thread_events_;
  DuplicateFilter duplicates_;
  Timestamp reopened_at_ = Timestamp::max();  // when the replaced event sets were closed
  std::vector<Tid> ended_;                    // thread events to close once they are drained
};

}  // namespace

std::unique_ptr<KernelSampler> KernelSampler::start(const ProcessSet& processes, const Budget& budget,
                                                    KernelSamplerOptions options) {
  return std::make_unique<PerfSampler>(processes, budget, options);
}

}  // namespace rsvp
