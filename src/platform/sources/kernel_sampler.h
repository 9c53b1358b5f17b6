#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "platform/process/process.h"
#include "platform/process/process_set.h"
#include "platform/sources/budget.h"
#include "platform/sources/record.h"

namespace rsvp {

struct KernelSamplerOptions {
  Duration period{};  // zero for no samples, and only the other records
  bool start_at_exec = false;
  bool kernel_frames = false;  // where kernel time is sampled at all
  bool arguments = false;      // of each exec, where they can be had
  bool is_light =
      false;  // BPF then counts no system calls, which slows each, and at a low rate has small rings
};

// In a burst the clock runs this many times as fast, and in a rest it is off. All other records go on.
enum class SamplingPhase : std::uint8_t { Continuous, Burst, Rest };
inline constexpr int kBurstSpeedUp = 14;

// Samples by the kernel's CPU clock, without ever stopping a thread. It belongs to one thread.
class KernelSampler {
 public:
  // What is copied of each stack at first, or less where buffers are small.
  static constexpr std::size_t kStackBytes = 32768;

  // Throws Error, with the cause and fix, where the kernel refuses.
  static std::unique_ptr<KernelSampler> start(const ProcessSet& processes, const Budget& budget,
                                              KernelSamplerOptions options);
  virtual ~KernelSampler() = default;

  virtual bool includes_kernel_time() const = 0;
  // What it adds to each of the target's context switches, where that is notable. The first call measures it.
  virtual Duration cost_per_switch() { return {}; }
  virtual bool can_burst() const { return false; }
  virtual void set_phase(SamplingPhase /*phase*/) {}

  // For a process that has joined the set, other than by a fork that this has reported.
  virtual void add(const Process& process) = 0;
  virtual void remove(Pid pid) = 0;

  // False if that takes a new sampler.
  virtual bool set_period(Duration period) = 0;
  // A copy of `copied` bytes did not hold the thread's stack. It gets more after this drain, if possible.
  virtual void lengthen_copy(Tid tid, std::size_t copied) = 0;

  // Returns early, and false, when a buffer is filling up or one of the descriptors `also_for` is readable.
  virtual bool wait(Duration timeout, std::span<const int> also_for) = 0;

  // Hands over all that has been recorded up to the time that it returns, in order of time.
  virtual Timestamp drain(const std::function<void(const Record&)>& handle) = 0;

  virtual bool watches_all(std::span<const Tid> threads) const = 0;

  // Where limits leave some threads unwatched, this moves the events to those that are now using CPU time.
  virtual void watch_active(std::span<const Tid> active, Timestamp now) = 0;
};

}  // namespace rsvp
