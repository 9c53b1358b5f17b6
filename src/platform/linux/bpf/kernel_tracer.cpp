#include "platform/sources/kernel_tracer.h"

#include <bpf/bpf.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <deque>
#include <unordered_map>

#include "base/error.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/linux/bpf/bpf_record.h"
#include "platform/linux/bpf/clock_dither.h"
#include "platform/linux/bpf/counters.h"
#include "platform/linux/bpf/programs.h"
#include "platform/linux/bpf/socket_records.h"
#include "platform/linux/perf/event_sets.h"
#include "platform/linux/proc/procfs.h"
#include "platform/sources/failure_trap.h"

namespace rsvp {
namespace {

constexpr std::size_t kMappingRingBytes = 256U << 10U;
constexpr std::size_t kSmallestMappingRingBytes = 32U << 10U;
constexpr std::size_t kMostWakerNames = 2048;

// Each exit comes before its entry, so that no interrupt seems to last for ever. on_switch is the only one to
// forget threads, so it comes before all that can add one.
constexpr std::array kTracepointPrograms{"on_irq_handler_exit",
                                         "on_irq_handler_entry",
                                         "on_hrtimer_expire_exit",
                                         "on_hrtimer_expire_entry",
                                         "on_softirq_exit",
                                         "on_softirq_entry",
                                         "on_switch",
                                         "on_waking",
                                         "on_fork",
                                         "on_exec",
                                         "on_signal"};

[[noreturn]] void refuse_attachment(std::string_view what) {
  throw Error(fmt::format("the kernel refuses to attach BPF to {} ({})", what, std::strerror(errno)));
}

// Three kinds of ring feed it:
//
//   perf's, on each CPU    mappings and names ----+--> drain(), merged by time
//   the stream             forks, exits, stacks --+
//   one on each CPU        switches and wake-ups -+--> drain_switches()
//                          uses of sockets        +--> drain_sockets()
//
// BPF has no portable hook for a new mapping, hence the first. Those rings announce every program's mappings.
class BpfTracer final : public KernelTracer {
 public:
  using Handle = std::function<void(const Record&)>;

  BpfTracer(const ProcessSet& processes, KernelSamplerOptions options)
      : programs_(cpu_list(), options.is_light && to_seconds(options.period) * kUnattendedRateHz > 0.9),
        counters_(programs_, !options.is_light) {
    BpfGlobals& globals = programs_.globals();
    globals.pid_namespace = own_pid_namespace();
    globals.follows_children = processes.follows_children() ? 1 : 0;
    globals.takes_kernel_frames = options.kernel_frames ? 1 : 0;
    globals.takes_arguments = options.arguments ? 1 : 0;
    for (const int signal : kFailureSignals) globals.failure_signals |= 1U << static_cast<unsigned>(signal);
    globals.unknown_stack_bytes = kStackBytes;
    globals.kernel_stack_bytes = static_cast<__u32>(std::max(16 << 10, getpagesize()));

    mapping_rings_ = CpuRings::open(kMappingRingBytes, kSmallestMappingRingBytes);
    if (mapping_rings_) mappings_ = EventSet::open(mapping_rings_, lifecycle_attributes(), Tid{-1});
    if (!mappings_) refuse_attachment("perf events");
    watch_rings();

    for (const char* name : kTracepointPrograms) {
      if (!links_.emplace_back(programs_.attach(name))) refuse_attachment("tracepoints");
    }
    links_.push_back(programs_.attach("on_local_packet"));  // a kernel may have no network
    watch_sockets();
    faults_ = run_on_each_cpu("on_page_fault", PERF_COUNT_SW_PAGE_FAULTS, BpfFaultPeriod);
    if (options.period > Duration{}) start_clocks(options.period);
    for (const auto& [pid, process] : processes.all())
      set_state(pid, options.start_at_exec ? BpfAwaitsExec : BpfProfiled);
  }

  bool includes_kernel_time() const override { return true; }
  bool is_complete() const override { return true; }
  bool watches_all(std::span<const Tid> /*threads*/) const override { return true; }
  void watch_active(std::span<const Tid> /*active*/, Timestamp /*now*/) override {}
  void enable_switches(bool /*enabled*/) override {}

  void add(const Process& process) override { set_state(process.pid(), BpfProfiled); }
  void remove(Pid pid) override {
    bpf_map_delete_elem(processes_, &pid.value);
    set_python(pid, std::nullopt, false);
  }

  void set_python(Pid pid, const std::optional<PythonRuntime>& runtime, bool keeps_known) override {
    set_python_in_map(programs_.map("pythons"), pid, runtime, keeps_known);
  }

  bool set_period(Duration period) override {
    start_clocks(period);
    return true;
  }

  void lengthen_copy(Tid /*tid*/, std::size_t copied) override {
    if (copied == kStackBytes) programs_.globals().unknown_stack_bytes = 2 * kStackBytes;
  }

  bool wait(Duration timeout, std::span<const int> also_for) override {
    const Timestamp end = monotonic_now() + timeout;
    while (dither_ && dither_->due() <= end) {
      if (dither_->due() > monotonic_now() && !wait_until(dither_->due(), also_for)) return false;
      auto period = next_clock_period();
      for (const Descriptor& clock : clocks_) ioctl(clock.get(), PERF_EVENT_IOC_PERIOD, &period);
    }
    return wait_until(end, also_for);
  }

  Timestamp drain(const Handle& handle) override {
    const Timestamp until = monotonic_now();
    mappings_until_ = {};
    scripts_.forget_old();
    stream_.read([&](std::span<const std::byte> record) {
      const Timestamp time = by_own_clock(header_of(record).time);
      hand_over_mappings(time, handle);
      decode_stream_record(record, time < period_since_ ? earlier_period_ : period_, scripts_, handle);
      return time <= until;
    });
    hand_over_mappings(until, handle);
    report_losses(until, handle);
    return until;
  }

  void drain_switches(Timestamp until, std::vector<SwitchRecord>& into) override {
    switch_rings_.read([this](std::span<const std::byte> record) {
      if (sockets_.take(record)) return true;
      const BpfHeader& header = header_of(record);
      switches_.push_back(to_switch_record(header));
      if (header.kind == BpfWokenFromOutside)
        note_name(*reinterpret_cast<const BpfOutsideWakeRecord*>(&header));
      return true;
    });
    if (const __u64 lost_at = std::atomic_ref(programs_.globals().switches_lost_at).exchange(0)) {
      switches_.push_back({by_own_clock(lost_at), {}, SwitchRecord::Kind::Lost});
      sockets_.note_loss(by_own_clock(lost_at), monotonic_now());
    }
    if (!std::ranges::is_sorted(switches_, {}, &SwitchRecord::time))
      std::ranges::stable_sort(switches_, {}, &SwitchRecord::time);
    const auto later = std::ranges::upper_bound(switches_, until, {}, &SwitchRecord::time);
    const auto lost =
        std::ranges::find(switches_.begin(), later, SwitchRecord::Kind::Lost, &SwitchRecord::kind);
    into.insert(into.end(), switches_.begin(), lost == later ? later : lost + 1);
    switches_.erase(switches_.begin(), later);
  }

  std::optional<std::string> socket_refusal() const override {
    if (!socket_links_.empty()) return std::nullopt;
    return "this kernel does not let BPF watch sockets: Linux 6.5 and later do";
  }

  void drain_sockets(Timestamp until, std::vector<SocketRecord>& into) override {
    sockets_.drain(until, into);
  }

  ProcessName name_of(Pid waker) const override {
    if (const auto stat = procfs::parse_stat(procfs::read(fmt::format("/proc/{}/stat", waker.value))))
      return {stat->name, stat->is_kernel_thread};
    const auto known = waker_names_.find(waker);
    return {known == waker_names_.end() ? "[unknown]" : known->second};
  }

  KernelCounts read_counts(Timestamp now) override {
    KernelCounts counts = counters_.read(now);
    if (socket_links_.empty()) counts.network.reset();
    return counts;
  }

 private:
  bool wait_until(Timestamp end, std::span<const int> also_for) const {
    std::vector<pollfd> descriptors{{.fd = filling_.get(), .events = POLLIN}};
    for (const int descriptor : also_for) descriptors.push_back({.fd = descriptor, .events = POLLIN});
    const timespec limit = to_timespec(std::max(end - monotonic_now(), Duration{}));
    if (ppoll(descriptors.data(), descriptors.size(), &limit, nullptr) == 0) return true;
    std::array<epoll_event, 64> taken;
    epoll_wait(filling_.get(), taken.data(), taken.size(), 0);
    return false;
  }

  void set_state(Pid pid, __u32 state) const { bpf_map_update_elem(processes_, &pid.value, &state, BPF_ANY); }

  // Some of them without the others would give false requests.
  void watch_sockets() {
    for (const char* name : programs_.loaded_socket_programs()) {
      if (!socket_links_.emplace_back(programs_.attach(name))) return socket_links_.clear();
    }
  }

  // A BPF ring is readable whenever it is not empty. By its edges, it is so only when a program says so.
  void watch_rings() const {
    std::vector<int> rings = programs_.switch_rings();
    rings.push_back(programs_.map("stream"));
    for (const PerfRing* ring : mapping_rings_.all()) rings.push_back(ring->event().get());
    for (const int ring : rings) {
      epoll_event edges{.events = EPOLLIN | EPOLLET};
      epoll_ctl(filling_.get(), EPOLL_CTL_ADD, ring, &edges);
    }
  }

  std::vector<Descriptor> run_on_each_cpu(const char* program, std::uint64_t counter,
                                          std::uint64_t period) const {
    perf_event_attr attributes = perf_attributes(PERF_TYPE_SOFTWARE, counter);
    attributes.sample_period = period;
    attributes.disabled = attributes.exclude_idle = 1;
    std::vector<Descriptor> events;
    for (const int cpu : online_cpus()) {
      Descriptor event = open_perf_event(attributes, Tid{-1}, cpu);
      if (!event && errno == ENODEV) continue;  // it has gone offline since
      if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, programs_.program(program)) != 0)
        refuse_attachment("perf events");
      ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
      events.push_back(std::move(event));
    }
    return events;
  }

  void start_clocks(Duration period) {
    clocks_.clear();
    earlier_period_ = std::exchange(period_, period);
    period_since_ = monotonic_now();
    dither_.emplace(period, period_since_);
    clocks_ = run_on_each_cpu("on_clock", PERF_COUNT_SW_CPU_CLOCK, next_clock_period());
  }

  std::uint64_t next_clock_period() {
    const ClockDither::Setting setting = dither_->next(monotonic_now());
    programs_.globals().tick_worth =
        static_cast<__u32>(std::lround(setting.sampled_share * double{BpfWholeSample}));
    return static_cast<std::uint64_t>(setting.period.count());
  }

  // Threads' starts and exits come through the stream.
  void hand_over_mappings(Timestamp until, const Handle& handle) {
    if (until > mappings_until_) {
      mappings_until_ = monotonic_now();
      drain_in_order(
          mapping_rings_.all(),
          [this](const PerfRecord& raw, const PerfRing&) {
            if (raw.type != PERF_RECORD_FORK && raw.type != PERF_RECORD_EXIT)
              held_mappings_.push_back({raw, {raw.body.begin(), raw.body.end()}});
          },
          mappings_until_);
    }
    for (; !held_mappings_.empty() && held_mappings_.front().raw.time <= until; held_mappings_.pop_front()) {
      HeldRecord& held = held_mappings_.front();
      held.raw.body = held.body;
      if (auto record = to_record(held.raw)) {
        if (auto* lost = std::get_if<Record::Lost>(&record->what)) lost->samples = 0;
        handle(*record);
      }
    }
  }

  void report_losses(Timestamp now, const Handle& handle) {
    BpfGlobals& globals = programs_.globals();
    const __u64 samples = std::atomic_ref(globals.lost_samples).exchange(0);
    if (std::atomic_ref(globals.lost_records).exchange(0) > 0 || samples > 0)
      handle({now, {}, {}, Record::Lost{samples}});
    if (std::atomic_ref(globals.untracked_threads).exchange(0) > 0)
      handle({now, {}, {}, warning("too_many_threads", int{BpfMostThreads})});
  }

  void note_name(const BpfOutsideWakeRecord& woken) {
    if (waker_names_.size() > kMostWakerNames) waker_names_.clear();
    waker_names_[{woken.header.by_pid}].assign(woken.name, strnlen(woken.name, sizeof woken.name));
  }

  struct HeldRecord {
    PerfRecord raw;
    std::vector<std::byte> body;
  };

  static std::vector<int> cpu_list() {
    const std::set<int> cpus = online_cpus();
    return {cpus.begin(), cpus.end()};
  }

  BpfPrograms programs_;
  int processes_ = programs_.map("processes");
  BpfRings stream_{{programs_.map("stream")}};
  BpfRings switch_rings_{programs_.switch_rings()};
  CpuRings mapping_rings_;
  std::optional<EventSet> mappings_;
  Descriptor filling_{epoll_create1(EPOLL_CLOEXEC)};
  std::vector<BpfLink> links_;
  std::vector<BpfLink> socket_links_;
  SocketRecords sockets_{programs_.globals()};
  ScriptRecords scripts_;
  BpfCounters counters_;
  std::vector<Descriptor> faults_;
  std::vector<Descriptor> clocks_;

  std::optional<ClockDither> dither_;
  Duration period_{};
  Duration earlier_period_{};
  Timestamp period_since_;
  std::deque<HeldRecord> held_mappings_;
  Timestamp mappings_until_;
  std::vector<SwitchRecord> switches_;  // read, and not yet handed over
  std::unordered_map<Pid, std::string> waker_names_;
};

}  // namespace

std::unique_ptr<KernelTracer> KernelTracer::load(const ProcessSet& processes, KernelSamplerOptions options) {
  return std::make_unique<BpfTracer>(processes, options);
}

}  // namespace rsvp
