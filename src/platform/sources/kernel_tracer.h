#pragma once

#include <memory>
#include <optional>

#include "platform/python/walk_state.h"
#include "platform/sources/kernel_sampler.h"
#include "platform/sources/switch_tracer.h"

namespace rsvp {

// Of all processes together, since tracing began.
struct KernelCounts {
  std::optional<SystemCallCount> system_calls;
  std::optional<NetworkCounters> network;  // where sockets can be watched
};

// Capture inside the kernel, with BPF. It samples by the CPUs' clocks, and its records also give the stacks
// of waits, page faults and fatal signals. The target's threads have no events of their own, and the kernel
// removes everything when rsvp ends in any way. It belongs to one thread.
class KernelTracer : public KernelSampler, public SwitchTracer {
 public:
  // Throws Error with what is lacking, in words that can follow "since".
  static std::unique_ptr<KernelTracer> load(const ProcessSet& processes, KernelSamplerOptions options);

  void add(const Process& process) override = 0;

  // From now on the process's stacks come with their Python frames. A fork passes that on, and an exec of
  // another program ends it.
  virtual void set_python(Pid pid, const std::optional<PythonRuntime>& runtime, bool keeps_known) = 0;

  // Call about ten times a second. At high rates, system calls are counted only part of the time.
  virtual KernelCounts read_counts(Timestamp now) = 0;
};

}  // namespace rsvp
