#pragma once

#include <functional>
#include <span>

#include "capture/unwind/unwinder.h"
#include "platform/sources/record.h"

namespace rsvp {

struct SampleOptions {
  Sampler sampler = Sampler::Perf;
  unsigned rate_hz = kDefaultRateHz;
  bool start_at_exec = false;
  bool kernel_frames = false;
};

// The CPU time between samples. Round rates are detuned a little, or they would lock in step with timers.
inline Duration period_for(unsigned rate_hz) {
  const double detuning = rate_hz % 10 == 0 || rate_hz % 25 == 0 ? 1.003 : 1;
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(detuning / rate_hz));
}

// A way to take CPU samples, as a stream of records. It belongs to the capture thread.
class SampleSource {
 public:
  using Handle = std::function<void(const Record&)>;
  virtual ~SampleSource() = default;

  virtual Sampling sampling() const = 0;
  // True if it sends Record::Mapped for each new mapping. Otherwise it sends Record::Remapped periodically.
  virtual bool reports_each_mapping() const = 0;

  // Once the target is running its own program.
  virtual void start(const Handle& /*handle*/) {}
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
  // The threads that have lately used CPU time, and how often they were switched to. It may have to drain.
  virtual void note_active(std::span<const Tid> /*threads*/, std::uint64_t /*switches*/,
                           const Handle& /*handle*/) {}
  // Whether it has moved off the threads, because events on them slow a target that switches so often.
  virtual bool is_on_cpus() const { return false; }
};

}  // namespace rsvp
