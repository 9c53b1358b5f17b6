#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "platform/process/process.h"
#include "platform/sources/budget.h"
#include "platform/sources/record.h"

namespace rsvp {

struct KernelSamplerOptions {
  Duration period{};
  bool start_at_exec = false;
  bool kernel_frames = false;  // where kernel time is sampled at all
};

// Samples by the kernel's CPU clock, without ever stopping a thread. It belongs to one thread.
class KernelSampler {
 public:
  // What is copied of each stack at first, or less where buffers are small.
  static constexpr std::size_t kStackBytes = 32768;

  // Throws Error, with the cause and fix, where the kernel refuses.
  static std::unique_ptr<KernelSampler> start(const Process& process, const Budget& budget,
                                              KernelSamplerOptions options);
  // By the clock of each CPU instead of each thread. The target's switches then cost it nothing more, but
  // other programs are interrupted too; their stacks are not copied. Null without root, or in a container.
  static std::unique_ptr<KernelSampler> start_on_cpus(const Process& process, const Budget& budget,
                                                      KernelSamplerOptions options);
  virtual ~KernelSampler() = default;

  virtual bool includes_kernel_time() const = 0;
  // A copy of `copied` bytes did not hold the thread's stack. It gets more after this drain, if possible.
  virtual void lengthen_copy(Tid tid, std::size_t copied) = 0;

  // Returns early, and false, when a buffer is filling up or one of the descriptors `also_for` is readable.
  virtual bool wait(Duration timeout, std::span<const int> also_for) = 0;

  // Hands over all that has been recorded, in order of time.
  virtual void drain(const std::function<void(const Record&)>& handle) = 0;

  virtual bool watches_all(std::span<const Tid> threads) const = 0;

  // Where limits leave some threads unwatched, this moves the events to those that are now using CPU time.
  virtual void watch_active(std::span<const Tid> active, Timestamp now) = 0;
};

}  // namespace rsvp
