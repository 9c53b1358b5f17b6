#include "capture/sources/sources.h"

#include "platform/process/process_list.h"

namespace rsvp {
namespace {

class SystemSources final : public Sources {
 public:
  explicit SystemSources(const Budget& budget) : budget_(budget) {}

  std::unique_ptr<SampleSource> samples(const ProcessSet& processes, const SampleOptions& options,
                                        StopLog& stops) override {
    const bool uses_clocks = options.sampler == Sampler::Perf;
    std::shared_ptr<KernelTracer> tracer;
    try {
      tracer_ = tracer = KernelTracer::load(
          processes, {uses_clocks ? period_for(options.rate_hz) : Duration{}, options.start_at_exec,
                      options.kernel_frames, options.arguments, options.is_light});
    } catch (const Error& refusal) {
      tracer_refusal_ = refusal.what();
    }
    return uses_clocks ? kernel_source(processes, budget_, options, std::move(tracer))
                       : suspending_source(processes, budget_, options, std::move(tracer), stops);
  }

  std::optional<std::string> tracer_refusal() const override { return tracer_refusal_; }

  std::optional<KernelCounts> counts(Timestamp now) override {
    const auto tracer = tracer_.lock();
    return tracer ? std::optional(tracer->read_counts(now)) : std::nullopt;
  }

  std::shared_ptr<SwitchTracer> switches(const ProcessSet& processes, bool start_at_exec) override {
    if (auto tracer = tracer_.lock()) return tracer;
    return SwitchTracer::start(processes, budget_, start_at_exec);
  }

  std::unique_ptr<CallProbes> probes(const Process& process) override {
    return CallProbes::create(process, budget_);
  }

  std::unique_ptr<HeapProbes> heap_probes() override { return HeapProbes::load(); }

  void set_python(Pid pid, const std::optional<PythonRuntime>& runtime, bool keeps_known) override {
    if (const auto tracer = tracer_.lock()) tracer->set_python(pid, runtime, keeps_known);
  }

  std::unique_ptr<FaultSampler> faults(const ProcessSet& processes, KernelSamplerOptions beside) override {
    return FaultSampler::start(processes, budget_, beside);
  }

  std::unique_ptr<FailureTrap> failures(const Process& process, bool start_at_exec) override {
    return FailureTrap::start(process, budget_, start_at_exec);
  }

  std::shared_ptr<const Process> process(Pid pid) override { return std::make_shared<Process>(pid); }

  std::shared_ptr<const Process> forked(const Process& parent, Pid pid, Timestamp time) override {
    return Process::forked_from(parent, pid, time);
  }

  std::vector<Pid> pids() override { return list_pids(); }
  Pid parent(Pid pid) override { return parent_of(pid); }
  std::vector<Pid> cgroup(const std::string& path) override { return pids_in_cgroup(path); }

 private:
  Budget budget_;
  std::weak_ptr<KernelTracer> tracer_;  // it ends with the session
  std::optional<std::string> tracer_refusal_;
};

}  // namespace

std::unique_ptr<Sources> system_sources(const Budget& budget) {
  return std::make_unique<SystemSources>(budget);
}

}  // namespace rsvp
