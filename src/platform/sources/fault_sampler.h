#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "platform/sources/budget.h"
#include "platform/sources/kernel_sampler.h"

namespace rsvp {

struct FaultSample {
  Timestamp time;
  Tid tid;
  FaultGrade grade = FaultGrade::Fine;
  RawStack stack;             // good only while the sample is being handled
  bool fills_buffer = false;  // for a fine one: those after it may be missing, up to this drain
  Pid pid;
};

// Copies a thread's stack at some of its page faults, without stopping it. The period of an inherited event
// cannot be changed, so each grade has its own, and all count the same faults. It belongs to one thread.
class FaultSampler {
 public:
  // With the fine and the coarse grade on. Throws Error, with the cause and fix, where the kernel refuses.
  static std::unique_ptr<FaultSampler> start(const ProcessSet& processes, const Budget& budget,
                                             KernelSamplerOptions beside);
  virtual ~FaultSampler() = default;

  // A grade is off too if it does not fit in the budget.
  virtual bool is_on(FaultGrade grade) const = 0;
  virtual void set_on(FaultGrade grade, bool on) = 0;

  // Where the limits leave some threads unwatched, the remaining event sets go to these.
  virtual void watch_active(std::span<const Tid> active) = 0;

  // They become readable when a buffer is filling up with samples that are not fine.
  virtual std::vector<int> descriptors() const = 0;
  // In order of time. It takes all there is, since only then can it tell whether a buffer was full.
  virtual void drain(const std::function<void(const FaultSample&)>& handle) = 0;
};

}  // namespace rsvp
