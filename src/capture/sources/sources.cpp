#include "capture/sources/sources.h"

namespace rsvp {
namespace {

class SystemSources final : public Sources {
 public:
  explicit SystemSources(const Budget& budget) : budget_(budget) {}

  std::unique_ptr<SampleSource> samples(const Process& process, const SampleOptions& options,
                                        StopLog& stops) override {
    return options.sampler == Sampler::Perf ? perf_source(process, budget_, options)
                                            : suspending_source(process, options.rate_hz, stops);
  }
  std::unique_ptr<SwitchTracer> switches(const Process& process, bool start_at_exec) override {
    return SwitchTracer::start(process, budget_, start_at_exec);
  }
  std::unique_ptr<FaultSampler> faults(const Process& process, KernelSamplerOptions beside) override {
    return FaultSampler::start(process, budget_, beside);
  }
  std::unique_ptr<FailureTrap> failures(const Process& process, bool start_at_exec) override {
    return FailureTrap::start(process, budget_, start_at_exec);
  }
  std::unique_ptr<CallProbes> probes(const Process& process) override {
    return CallProbes::create(process, budget_);
  }
  std::unique_ptr<NetworkCounter> network(const Process& process) override {
    return NetworkCounter::start(process, budget_);
  }
  std::unique_ptr<SystemCallCounter> system_calls(const Process& process) override {
    return SystemCallCounter::start(process, budget_);
  }

 private:
  Budget budget_;
};

}  // namespace

std::unique_ptr<Sources> system_sources(const Budget& budget) {
  return std::make_unique<SystemSources>(budget);
}

}  // namespace rsvp
