#pragma once

#include <memory>

#include "base/error.h"
#include "capture/sources/sample_source.h"
#include "capture/sources/stop_log.h"
#include "platform/clock.h"
#include "platform/sources/call_probes.h"
#include "platform/sources/counters.h"
#include "platform/sources/failure_trap.h"
#include "platform/sources/fault_sampler.h"
#include "platform/sources/switch_tracer.h"

namespace rsvp {

// Perf events are unavailable, and the target is untouched. Only the user may choose ptrace instead.
class PerfRefused : public Error {
 public:
  using Error::Error;
};

// A session's only access to the kernel and the clock, so that tests can supply fixed records. Each function
// fails in the same way as the start() of the class that it returns.
class Sources : public Clock {
 public:
  // Throws PerfRefused where only the sampler is to blame. Any stop of a thread goes into `stops`.
  virtual std::unique_ptr<SampleSource> samples(const Process& process, const SampleOptions& options,
                                                StopLog& stops) = 0;
  virtual std::unique_ptr<SwitchTracer> switches(const Process& process, bool start_at_exec) = 0;
  virtual std::unique_ptr<FaultSampler> faults(const Process& process, KernelSamplerOptions beside) = 0;
  virtual std::unique_ptr<FailureTrap> failures(const Process& process, bool start_at_exec) = 0;
  virtual std::unique_ptr<CallProbes> probes(const Process& process) = 0;
  virtual std::unique_ptr<NetworkCounter> network(const Process& process) = 0;
  virtual std::unique_ptr<SystemCallCounter> system_calls(const Process& process) = 0;
};

// The real sources, which share one budget.
std::unique_ptr<Sources> system_sources(const Budget& budget);

// The samplers that system_sources() chooses from.
std::unique_ptr<SampleSource> perf_source(const Process& process, const Budget& budget,
                                          const SampleOptions& options);
std::unique_ptr<SampleSource> suspending_source(const Process& process, unsigned rate_hz, StopLog& stops);

}  // namespace rsvp
