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
  ExitStatus status{0};
  bool uses_cpu = false;
  std::uint64_t faults = 0;  // all are taken in the first moment

  // These wait for their times.
  std::deque<Record> records;
  std::deque<SwitchRecord> switches;
  std::deque<FaultSample> fault_samples;

  Tid main_thread() const { return {pid_.value}; }

  Pid pid() const override { return pid_; }
  Target describe() const override { return {pid_, code.path, std::string(kArchName)}; }
  bool has_exited() const override { return clock_.now() >= exits_at; }
  int exit_descriptor() const override { return -1; }
  ExitStatus exit_status() const override { return status; }
  std::optional<Resources> resources() const override {
    return Resources{
        .cpu_time = *cpu_time(), .minor_faults = clock_.now() > kScriptStart ? faults : 0, .threads = 1};
  }
  std::optional<Duration> cpu_time() const override {
    return uses_cpu ? clock_.now() - kScriptStart : Duration{};
  }
  std::optional<Duration> ended_children_time() const override { return {}; }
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

  ScriptedProcess& add_process() {
    const Pid pid = Pid::at(5'000'000 + processes_.size());
    return processes_.try_emplace(pid, pid, *this).first->second;
  }

  Timestamp now() const override { return now_; }
  Duration cpu_time() const override { return {}; }

  std::unique_ptr<SampleSource> samples(const Process& process, const SampleOptions& options,
                                        StopLog& /*stops*/) override {
    return std::make_unique<Samples>(processes_.at(process.pid()), now_, options.rate_hz);
  }
  std::unique_ptr<SwitchTracer> switches(const Process& process, bool /*start_at_exec*/) override {
    if (refuses_tracing) throw Error("the script says so");
    return std::make_unique<Switches>(processes_.at(process.pid()));
  }
  std::unique_ptr<FaultSampler> faults(const Process& process, KernelSamplerOptions /*beside*/) override {
    if (refuses_tracing) throw Error("the script says so");
    return std::make_unique<Faults>(processes_.at(process.pid()), now_);
  }
  std::unique_ptr<FailureTrap> failures(const Process& /*process*/, bool /*start_at_exec*/) override {
    return nullptr;
  }
  std::unique_ptr<CallProbes> probes(const Process& /*process*/) override {
    return std::make_unique<NoProbes>();
  }
  std::unique_ptr<NetworkCounter> network(const Process& /*process*/) override { return nullptr; }
  std::unique_ptr<SystemCallCounter> system_calls(const Process& /*process*/) override { return nullptr; }

 private:
  class Samples final : public SampleSource {
   public:
    Samples(ScriptedProcess& process, Timestamp& now, unsigned rate_hz)
        : process_(process), now_(now), rate_hz_(rate_hz) {}
    Sampling sampling() const override {
      return {.rate_hz = rate_hz_, .period = period_for(rate_hz_), .abilities = abilities_of_perf(true)};
    }
    bool reports_each_mapping() const override { return true; }
    void set_rate(unsigned rate_hz) override { rate_hz_ = rate_hz; }
    bool wait(Duration timeout, std::span<const int> /*also_for*/) override {
      now_ += timeout;
      return true;
    }
    Timestamp drain(const Handle& handle, bool /*is_last*/) override {
      hand_over_until(now_, process_.records, handle);
      return now_;
    }
    void note_unwound(const Record& /*record*/, const Unwound& /*unwound*/) override {}

   private:
    ScriptedProcess& process_;
    Timestamp& now_;
    unsigned rate_hz_;
  };

  class Switches final : public SwitchTracer {
   public:
    explicit Switches(ScriptedProcess& process) : process_(process) {}
    bool takes_stacks() const override { return true; }
    std::optional<std::string> waker_refusal() const override { return {}; }
    void drain_switches(Timestamp until, std::vector<SwitchRecord>& into) override {
      hand_over_until(until, process_.switches, [&](const SwitchRecord& record) { into.push_back(record); });
    }
    std::uint64_t drain_stacks(Timestamp /*until*/,
                               const std::function<void(const BlockingStack&)>& /*handle*/) override {
      return 0;
    }
    bool enable_switches(bool /*enabled*/) override { return true; }
    void enable_stacks(bool /*enabled*/) override {}
    void set_threads(const std::vector<Tid>& /*threads*/) override {}
    std::unordered_map<Tid, ThreadName> take_new_names() override { return {}; }
    ProcessName name_of(Pid /*waker*/) const override { return {"database"}; }

   private:
    ScriptedProcess& process_;
  };

  class Faults final : public FaultSampler {
   public:
    Faults(ScriptedProcess& process, const Timestamp& now) : process_(process), now_(now) {}
    bool is_on(FaultGrade grade) const override { return grade != FaultGrade::Burst; }
    void set_on(FaultGrade /*grade*/, bool /*on*/) override {}
    void watch_active(std::span<const Tid> /*active*/) override {}
    void move_to_cpus() override {}
    std::vector<int> descriptors() const override { return {}; }
    void drain(const std::function<void(const FaultSample&)>& handle) override {
      hand_over_until(now_, process_.fault_samples, handle);
    }

   private:
    ScriptedProcess& process_;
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
