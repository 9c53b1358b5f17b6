#pragma once

#include <functional>
#include <span>

#include "capture/unwind/unwinder.h"
#include "platform/process/process.h"
#include "platform/sources/kernel_sampler.h"

namespace rsvp {

struct SampleOptions {
  Sampler sampler = Sampler::Perf;
  unsigned rate_hz = kDefaultRateHz;
  bool start_at_exec = false;
  bool kernel_frames = false;
  bool arguments = false;
  bool is_light = false;
};

// The CPU time between samples. Round rates are detuned a little, or they would lock in step with timers.
inline Duration period_for(unsigned rate_hz) {
  const double detuning = rate_hz % 10 == 0 || rate_hz % 25 == 0 ? 1.003 : 1;
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(detuning / rate_hz));
}

// A way to take CPU samples of a set of processes, as one stream of records. It belongs to the capture
// thread.
class SampleSource {
 public:
  using Handle = std::function<void(const Record&)>;
  virtual ~SampleSource() = default;

  virtual Sampling sampling() const = 0;
  // Nothing if it reports each fork, exec, exit and mapping. Otherwise why it cannot, and then it sends
  // Record::Remapped periodically.
  virtual std::optional<std::string> lack_of_lifecycle() const { return std::nullopt; }

  // What it adds to each of the target's context switches, where that is notable.
  virtual Duration cost_per_switch() { return {}; }
  virtual bool can_burst() const { return false; }
  virtual void set_phase(SamplingPhase /*phase*/) {}

  // Once the target is running its own program.
  virtual void start() {}

  // For a process that has joined the set. Remove it before it leaves.
  virtual void add(const Process& process, bool was_fork_reported) = 0;
  virtual void remove(Pid pid) = 0;

  // Drain it first.
  virtual void set_rate(unsigned rate_hz) = 0;
  // Detach it for a pause, since a thread can have only one tracer.
  virtual void set_attached(bool /*attached*/) {}

  // Returns early, and false, if a drain is urgent or one of the descriptors is readable.
  virtual bool wait(Duration timeout, std::span<const int> also_for) = 0;
  // Hands over records in order of time, and returns the time up to which none is left. It may put that off
  // to save work, unless this is the last drain.
  virtual Timestamp drain(const Handle& handle, bool is_last) = 0;

  // Reports how the current sample unwound, from which the source learns how much stack to copy.
  virtual void note_unwound(const Record& record, const Unwound& unwound) = 0;
  // The threads that have lately used CPU time. It may have to drain.
  virtual void note_active(std::span<const Tid> /*threads*/, const Handle& /*handle*/) {}
};

}  // namespace rsvp
