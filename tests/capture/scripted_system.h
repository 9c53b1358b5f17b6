#pragma once

#include <deque>
#include <map>

#include "base/error.h"
#include "capture/sources/sources.h"

// A system that follows a script, to test a session on fixed records. Its time passes only in wait().
namespace rsvp::test {

inline constexpr Timestamp kScriptStart{std::chrono::seconds(100)};
inline const CodeMapping kScriptedCode{
    {{0x1000}, {0x2000}}, CodeMapping::Kind::File, 0, 7, "/nonexistent/game"};

// It has one thread, which is always running. Its pid must be above every kernel's limit.
class ScriptedProcess final : public Process {
 public:
  ScriptedProcess(Pid pid, const Clock& clock) : pid_(pid), clock_(clock) {}

  CodeMapping code = kScriptedCode;
  Timestamp exits_at = Timestamp::max();
  ExitStatus exit{0};
  bool uses_cpu = false;
  std::uint64_t faults = 0;  // all are taken in the first moment

  Pid parent;
  Timestamp starts_at = kScriptStart;

  Tid main_thread() const { return {pid_.value}; }

  Pid pid() const override { return pid_; }
  Target describe() const override { return {pid_, code.path, std::string(kArchName)}; }
  bool has_exited() const override { return clock_.now() >= exits_at; }
  int exit_descriptor() const override { return -1; }
  ExitStatus exit_status() const override { return exit; }
  std::optional<Resources> resources() const override {
    return Resources{
        .cpu_time = *cpu_time(), .minor_faults = clock_.now() > kScriptStart ? faults : 0, .threads = 1};
  }
  std::optional<Duration> cpu_time() const override {
    return uses_cpu ? clock_.now() - kScriptStart : Duration{};
  }
  std::optional<ProcessStatus> status() const override { return ProcessStatus{parent, "game"}; }
  std::vector<std::string> environment() const override { return {}; }
  std::vector<std::string> arguments() const override { return {"game", "--secret"}; }
  std::vector<Tid> threads() const override { return {main_thread()}; }
  std::unique_ptr<ThreadProbe> probe(Tid /*thread*/) const override { return std::make_unique<Probe>(*this); }
  MemoryLayout memory_layout() const override { return {{code}}; }
  std::size_t read_memory(Tid /*thread*/, Address /*address*/, std::span<std::byte> /*into*/) const override {
    return 0;
  }
  FileTree file_tree() const override { return {}; }
  PerfMapLocation perf_map() const override { return {}; }
  std::optional<RegularFile> open_mapped_file(const CodeMapping& mapping) const override {
    return FileTree().open(mapping.path);
  }
  std::vector<std::byte> binary_from_memory(const CodeMapping& /*mapping*/) const override { return {}; }
  CodeCopy origin_of_code(const CodeMapping& /*mapping*/, Address /*address*/) const override { return {}; }

 private:
  class Probe final : public ThreadProbe {
   public:
    explicit Probe(const ScriptedProcess& process) : scripted_(process) {}
    void close_descriptors() override {}
    std::optional<ThreadClock> clock() override { return ThreadClock{*scripted_.cpu_time()}; }
    std::optional<ThreadStatus> status() override { return ThreadStatus{"game", ThreadState::Running, {1}}; }
    Place place(const ThreadClock& /*clock*/) override { return Place::OnCpu; }
    std::optional<BlockedThread> copy_while_blocked(std::span<std::byte> /*buffer*/) override { return {}; }

   private:
    const ScriptedProcess& scripted_;
  };

  Pid pid_;
  const Clock& clock_;
};

template <class Item, class Handle>
void hand_over_until(Timestamp until, std::deque<Item>& items, const Handle& handle) {
  for (; !items.empty() && items.front().time <= until; items.pop_front()) handle(items.front());
}

class ScriptedSystem final : public Sources {
 public:
  bool refuses_tracing = false;
  std::unique_ptr<HeapProbes> allocator_probes;

  // These wait for their times.
  std::deque<Record> records;
  std::deque<SwitchRecord> switch_records;
  std::deque<FaultSample> fault_samples;

  ScriptedProcess& add_process() {
    const Pid pid = Pid::at(5'000'000 + processes_.size());
    return processes_.try_emplace(pid, pid, *this).first->second;
  }

  Timestamp now() const override { return now_; }
  Duration cpu_time() const override { return {}; }

  std::unique_ptr<SampleSource> samples(const ProcessSet& /*processes*/, const SampleOptions& options,
                                        StopLog& /*stops*/) override {
    return std::make_unique<Samples>(records, now_, options.rate_hz);
  }
  std::optional<std::string> tracer_refusal() const override { return "the script has none"; }
  std::optional<KernelCounts> counts(Timestamp /*now*/) override { return std::nullopt; }
  std::shared_ptr<SwitchTracer> switches(const ProcessSet& /*processes*/, bool /*start_at_exec*/) override {
    if (refuses_tracing) throw Error("the script says so");
    return std::make_shared<Switches>(switch_records);
  }
  std::unique_ptr<FaultSampler> faults(const ProcessSet& /*processes*/,
                                       KernelSamplerOptions /*beside*/) override {
    if (refuses_tracing) throw Error("the script says so");
    return std::make_unique<Faults>(fault_samples, now_);
  }
  std::unique_ptr<FailureTrap> failures(const Process& /*process*/, bool /*start_at_exec*/) override {
    return nullptr;
  }
  std::unique_ptr<HeapProbes> heap_probes() override {
    if (!allocator_probes) throw Error("the script has no BPF");
    return std::move(allocator_probes);
  }
  std::unique_ptr<CallProbes> probes(const Process& /*process*/) override {
    return std::make_unique<NoProbes>();
  }
  std::shared_ptr<const Process> process(Pid pid) override {
    return {std::shared_ptr<void>(), &processes_.at(pid)};
  }
  std::shared_ptr<const Process> forked(const Process& /*parent*/, Pid pid, Timestamp /*time*/) override {
    return process(pid);
  }
  std::vector<Pid> pids() override {
    std::vector<Pid> living;
    for (const auto& [pid, scripted] : processes_) {
      if (scripted.starts_at <= now_ && !scripted.has_exited()) living.push_back(pid);
    }
    return living;
  }
  Pid parent(Pid pid) override { return processes_.at(pid).parent; }
  std::vector<Pid> cgroup(const std::string& /*path*/) override { return pids(); }

 private:
  class Samples final : public SampleSource {
   public:
    Samples(std::deque<Record>& records, Timestamp& now, unsigned rate_hz)
        : records_(records), now_(now), rate_hz_(rate_hz) {}
    Sampling sampling() const override {
      return {.rate_hz = rate_hz_, .period = period_for(rate_hz_), .abilities = abilities_of_perf(true)};
    }
    void add(const Process& /*process*/, bool /*was_fork_reported*/) override {}
    void remove(Pid /*pid*/) override {}
    void set_rate(unsigned rate_hz) override { rate_hz_ = rate_hz; }
    bool wait(Duration timeout, std::span<const int> /*also_for*/) override {
      now_ += timeout;
      return true;
    }
    Timestamp drain(const Handle& handle, bool /*is_last*/) override {
      hand_over_until(now_, records_, handle);
      return now_;
    }
    void note_unwound(const Record& /*record*/, const Unwound& /*unwound*/) override {}

   private:
    std::deque<Record>& records_;
    Timestamp& now_;
    unsigned rate_hz_;
  };

  class Switches final : public SwitchTracer {
   public:
    explicit Switches(std::deque<SwitchRecord>& records) : records_(records) {}
    bool is_complete() const override { return true; }
    void add(const Process& /*process*/) override {}
    void drain_switches(Timestamp until, std::vector<SwitchRecord>& into) override {
      hand_over_until(until, records_, [&](const SwitchRecord& record) { into.push_back(record); });
    }
    void enable_switches(bool /*enabled*/) override {}
    ProcessName name_of(Pid /*waker*/) const override { return {"database"}; }

   private:
    std::deque<SwitchRecord>& records_;
  };

  class Faults final : public FaultSampler {
   public:
    Faults(std::deque<FaultSample>& samples, const Timestamp& now) : samples_(samples), now_(now) {}
    bool is_on(FaultGrade grade) const override { return grade != FaultGrade::Burst; }
    void set_on(FaultGrade /*grade*/, bool /*on*/) override {}
    void watch_active(std::span<const Tid> /*active*/) override {}

    std::vector<int> descriptors() const override { return {}; }
    void drain(const std::function<void(const FaultSample&)>& handle) override {
      hand_over_until(now_, samples_, handle);
    }

   private:
    std::deque<FaultSample>& samples_;
    const Timestamp& now_;
  };

  class NoProbes final : public CallProbes {
   public:
    ProbeCapacity capacity() override { return {}; }
    Outcome place(const ProbeSite& /*site*/, ProbeKind /*kind*/) override { return {}; }
    void remove(Address /*address*/) override {}
    std::vector<ProbeRecord> take() override { return {}; }
  };

  Timestamp now_ = kScriptStart;
  std::map<Pid, ScriptedProcess> processes_;
};

}  // namespace rsvp::test
