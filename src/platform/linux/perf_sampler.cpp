#include <linux/capability.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <queue>
#include <unordered_map>

#include "model/error.h"
#include "platform/clock.h"
#include "platform/descriptor_limit.h"
#include "platform/kernel_sampler.h"
#include "platform/linux/perf_plan.h"
#include "platform/linux/perf_ring.h"
#include "platform/linux/procfs.h"
#include "platform/linux/refusal.h"
#include "platform/threads.h"

namespace rsvp {
namespace {

// A single that has been idle this long gives way to an active thread.
constexpr Duration kSingleIdleLimit = std::chrono::milliseconds(250);
// A thread created this soon after its parent's events were opened may have inherited only some of them.
constexpr Duration kInheritanceMargin = std::chrono::milliseconds(2);

PerfLimits own_perf_limits() {
  PerfLimits limits{.cpus = static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN)),
                    .descriptors = descriptor_limit()};
  const std::uint64_t capabilities =
      procfs::to_number(procfs::field(procfs::read("/proc/self/status"), "CapEff"), 16);
  rlimit locked{};
  getrlimit(RLIMIT_MEMLOCK, &locked);
  if ((capabilities >> CAP_IPC_LOCK & 1U) == 0 && locked.rlim_cur != RLIM_INFINITY) {
    const std::size_t per_cpu =
        procfs::to_number(procfs::read("/proc/sys/kernel/perf_event_mlock_kb")) * 1024;
    limits.locked_bytes = per_cpu * limits.cpus + locked.rlim_cur;
  }
  return limits;
}

// perf_plan.h explains families and singles.
class PerfSampler final : public KernelSampler {
 public:
  PerfSampler(const Process& process, KernelSamplerOptions options)
      : process_(process), attributes_(sampling_attributes(options.period)) {
    if (!open_perf_event(disabled(attributes_), Tid{0}, -1)) attributes_.exclude_kernel = 1;
    const std::vector<Tid> threads = process.threads();
    plan_ = plan_perf(own_perf_limits(), threads.size(), options.period);
    // This user's other perf buffers count against the same limit.
    while (!open_shared_rings()) {
      if (errno != ENOMEM || plan_.shared_ring_bytes <= kSmallestRingBytes) refuse(errno);
      plan_.shared_ring_bytes /= 2;
    }

    const bool all_fit = threads.size() <= plan_.families;
    open_families(all_fit ? threads : busiest_of(threads), options.start_at_exec);
    // Threads born meanwhile, to a parent that was not yet watched, turn up in a second list.
    if (all_fit) open_families(process.threads(), options.start_at_exec);
  }

  bool includes_kernel_time() const override { return attributes_.exclude_kernel == 0; }

  void wait(Duration timeout, int also_for) override {
    std::vector<pollfd> descriptors{{.fd = also_for, .events = POLLIN}};
    for (const auto& [cpu, ring] : shared_rings_)
      descriptors.push_back({.fd = ring->event().get(), .events = POLLIN});
    for (const auto& [tid, single] : singles_)
      descriptors.push_back({.fd = single.ring->event().get(), .events = POLLIN});
    const timespec limit = to_timespec(timeout);
    ppoll(descriptors.data(), descriptors.size(), &limit, nullptr);

    // The event of a thread that has ended would answer at once from now on.
    auto answer = descriptors.end() - static_cast<std::ptrdiff_t>(singles_.size());
    for (const auto& [tid, single] : singles_) {
      if ((answer++->revents & POLLHUP) != 0) ended_.push_back(tid);
    }
  }

  void drain(const std::function<void(const KernelRecord&)>& handle) override {
    struct Front {
      PerfRecord next;
      PerfRing* ring;
      bool operator<(const Front& other) const { return next.record.time > other.next.record.time; }
    };
    std::vector<PerfRing*> rings;
    rings.reserve(shared_rings_.size() + singles_.size());
    for (const auto& [cpu, ring] : shared_rings_) rings.push_back(ring.get());
    for (const auto& [tid, single] : singles_) rings.push_back(single.ring.get());
    for (PerfRing* ring : rings) ring->look();

    std::priority_queue<Front> fronts;
    const auto advance = [&](PerfRing* ring) {
      if (auto next = ring->next()) fronts.push({std::move(*next), ring});
    };
    std::ranges::for_each(rings, advance);
    while (!fronts.empty()) {
      PerfRing* ring = fronts.top().ring;
      if (accept(fronts.top().next, ring)) handle(fronts.top().next.record);
      fronts.pop();
      advance(ring);
    }
    for (const Tid tid : std::exchange(ended_, {})) singles_.erase(tid);
  }

  bool watches_all(std::span<const Tid> threads) const override {
    return std::ranges::all_of(threads,
                               [this](Tid tid) { return members_.contains(tid) || singles_.contains(tid); });
  }

  std::vector<Tid> watch_active(std::span<const Tid> active, Timestamp now) override {
    for (const Tid tid : active) {
      if (const auto single = singles_.find(tid); single != singles_.end()) single->second.active_at = now;
    }
    std::vector<Tid> unwatched;
    if (!watches_all(active)) std::erase_if(families_, has_died_out);
    for (const Tid tid : active) {
      if (watches_all({&tid, 1})) continue;
      if (!open_family(tid, false) && !open_single(tid, now)) unwatched.push_back(tid);
    }
    return unwatched;
  }

 private:
  struct Single {
    std::unique_ptr<PerfRing> ring;
    Timestamp active_at;
  };

  static bool has_died_out(const std::vector<Descriptor>& family) {
    return std::ranges::all_of(family, [](const Descriptor& event) {
      pollfd state{.fd = event.get()};
      return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
    });
  }

  static perf_event_attr disabled(perf_event_attr attributes) {
    attributes.disabled = 1;
    return attributes;
  }

  [[noreturn]] void refuse(int error) const {
    throw Error(explain_no_perf(gather_access_facts(process_), error));
  }

  static std::unique_ptr<PerfRing> open_ring(perf_event_attr attributes, Tid tid, int cpu,
                                             std::size_t bytes) {
    attributes.watermark = 1;
    attributes.wakeup_watermark = static_cast<std::uint32_t>(bytes / 4);
    return PerfRing::map(open_perf_event(attributes, tid, cpu), bytes);
  }

  // The rings hang on idle events of rsvp's own, so they outlive any thread of the target.
  bool open_shared_rings() {
    perf_event_attr holder{};
    holder.type = PERF_TYPE_SOFTWARE;
    holder.config = PERF_COUNT_SW_DUMMY;
    holder.exclude_kernel = 1;
    shared_rings_.clear();
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
      auto ring = open_ring(disabled(holder), Tid{getpid()}, cpu, plan_.shared_ring_bytes);
      if (!ring && errno == ENODEV && cpu > 0) continue;  // offline
      if (!ring) return false;
      shared_rings_[cpu] = std::move(ring);
    }
    return true;
  }

  // Leaves room for threads that wake later. The main thread is kept: it is the likeliest to create more.
  std::vector<Tid> busiest_of(std::vector<Tid> threads) const {
    std::unordered_map<Tid, Duration> used;
    for (const Tid tid : threads)
      used[tid] = ThreadProbe(process_, tid).clock().value_or(ThreadClock{}).cpu_time;
    std::sort(threads.begin() + 1, threads.end(), [&](Tid a, Tid b) { return used[a] > used[b]; });
    threads.resize(std::max<std::size_t>(1, plan_.families / 2));
    return threads;
  }

  void open_families(const std::vector<Tid>& threads, bool start_at_exec) {
    for (const Tid tid : threads) {
      if (members_.contains(tid) || open_family(tid, start_at_exec)) continue;
      if (families_.empty() && errno != ESRCH) refuse(errno);
    }
  }

  bool open_family(Tid tid, bool start_at_exec) {
    if (families_.size() >= plan_.families) return false;
    perf_event_attr attributes = attributes_;
    attributes.inherit = 1;
    attributes.disabled = attributes.enable_on_exec = start_at_exec ? 1 : 0;
    std::vector<Descriptor> events;
    for (const auto& [cpu, ring] : shared_rings_) {
      const Descriptor& event = events.emplace_back(open_perf_event(attributes, tid, cpu));
      if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->event().get()) != 0) return false;
    }
    families_.push_back(std::move(events));
    members_[tid] = start_at_exec ? Timestamp{} : monotonic_now() + kInheritanceMargin;
    return true;
  }

  bool open_single(Tid tid, Timestamp now) {
    if (singles_.size() >= plan_.singles) {
      const auto idlest =
          std::ranges::min_element(singles_, {}, [](const auto& entry) { return entry.second.active_at; });
      if (idlest == singles_.end() || now - idlest->second.active_at < kSingleIdleLimit) return false;
      sampled_by_.erase(idlest->first);
      singles_.erase(idlest);
    }
    auto ring = open_ring(attributes_, tid, -1, plan_.single_ring_bytes);
    if (ring) singles_[tid] = {std::move(ring), now};
    return singles_.contains(tid);
  }

  // Follows who is watched, and drops what is not the target's or is sampled twice.
  bool accept(const PerfRecord& decoded, const PerfRing* ring) {
    const KernelRecord& record = decoded.record;
    if (std::holds_alternative<KernelRecord::Lost>(record.what)) return true;
    if (decoded.pid != process_.pid()) return false;

    if (std::holds_alternative<KernelRecord::Stack>(record.what)) {
      // A thread that was born during attach can have both inherited events and its own.
      if (const auto single = singles_.find(record.tid); single != singles_.end())
        return single->second.ring.get() == ring;
      return sampled_by_[record.tid].try_emplace(ring, decoded.event).first->second == decoded.event;
    }
    if (const auto* born = std::get_if<KernelRecord::Born>(&record.what)) {
      const auto parent = members_.find(born->parent);
      if (parent != members_.end() && parent->second <= record.time) members_[record.tid] = {};
    } else if (const auto* renamed = std::get_if<KernelRecord::Renamed>(&record.what)) {
      // A thread that execs keeps its events, and takes the tid of the main thread, which has just ended.
      const auto is_this_ring = [ring](const auto& shared) { return shared.second.get() == ring; };
      if (renamed->by_exec && std::ranges::any_of(shared_rings_, is_this_ring)) members_ = {{record.tid, {}}};
    } else if (std::holds_alternative<KernelRecord::Ended>(record.what)) {
      members_.erase(record.tid);
      sampled_by_.erase(record.tid);
    }
    return true;
  }

  const Process& process_;
  perf_event_attr attributes_;
  PerfPlan plan_;
  std::map<int, std::unique_ptr<PerfRing>> shared_rings_;
  std::vector<std::vector<Descriptor>> families_;
  std::unordered_map<Tid, Timestamp> members_;  // of a family, and from when their children are too
  std::unordered_map<Tid, Single> singles_;
  std::unordered_map<Tid, std::map<const PerfRing*, std::uint64_t>> sampled_by_;
  std::vector<Tid> ended_;  // singles to close once they are drained
};

}  // namespace

std::unique_ptr<KernelSampler> KernelSampler::start(const Process& process, KernelSamplerOptions options) {
  return std::make_unique<PerfSampler>(process, options);
}

}  // namespace rsvp
