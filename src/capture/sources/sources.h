#pragma once

#include <memory>

#include "base/error.h"
#include "capture/sources/sample_source.h"
#include "capture/sources/stop_log.h"
#include "platform/clock.h"
#include "platform/sources/call_probes.h"
#include "platform/sources/failure_trap.h"
#include "platform/sources/fault_sampler.h"
#include "platform/sources/heap_sources.h"
#include "platform/sources/kernel_tracer.h"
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
  // Call it first. Throws PerfRefused where only the sampler is to blame. Any stop of a thread goes into
  // `stops`.
  virtual std::unique_ptr<SampleSource> samples(const ProcessSet& processes, const SampleOptions& options,
                                                StopLog& stops) = 0;

  // Nothing if a KernelTracer is behind those samples. Otherwise what it lacks, in words that follow "since".
  virtual std::optional<std::string> tracer_refusal() const = 0;
  virtual std::optional<KernelCounts> counts(Timestamp now) = 0;
  virtual std::shared_ptr<SwitchTracer> switches(const ProcessSet& processes, bool start_at_exec) = 0;
  virtual std::unique_ptr<CallProbes> probes(const Process& process) = 0;
  virtual std::unique_ptr<HeapProbes> heap_probes() = 0;

  // For the tracer, if there is one.
  virtual void set_python(Pid /*pid*/, const std::optional<PythonRuntime>& /*runtime*/,
                          bool /*keeps_known*/) {}

  // These two are for where there is no tracer.
  virtual std::unique_ptr<FaultSampler> faults(const ProcessSet& processes, KernelSamplerOptions beside) = 0;
  virtual std::unique_ptr<FailureTrap> failures(const Process& process, bool start_at_exec) = 0;

  // As Process and process_list.h.
  virtual std::shared_ptr<const Process> process(Pid pid) = 0;
  virtual std::shared_ptr<const Process> forked(const Process& parent, Pid pid, Timestamp time) = 0;
  virtual std::vector<Pid> pids() = 0;
  virtual Pid parent(Pid pid) = 0;
  virtual std::vector<Pid> cgroup(const std::string& path) = 0;
};

// The real sources, which share one budget.
std::unique_ptr<Sources> system_sources(const Budget& budget);

// The samplers that system_sources() chooses from. The tracer may be null.
std::unique_ptr<SampleSource> kernel_source(const ProcessSet& processes, const Budget& budget,
                                            const SampleOptions& options,
                                            std::shared_ptr<KernelTracer> tracer);
std::unique_ptr<SampleSource> suspending_source(const ProcessSet& processes, const Budget& budget,
                                                const SampleOptions& options,
                                                std::shared_ptr<KernelTracer> tracer, StopLog& stops);

}  // namespace rsvp
