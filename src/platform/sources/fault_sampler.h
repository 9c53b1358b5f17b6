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

// A thread's page faults come one a second or a million, and the period of an inherited event cannot be
// changed. So there are events of several periods, each of which counts the same faults.
enum class FaultGrade : std::uint8_t { Fine, Coarse, Burst };

// These are prime, so as not to lock in step with a loop.
constexpr std::uint64_t faults_per_sample(FaultGrade grade) {
  return std::array{13U, 509U, 8191U}.at(static_cast<std::size_t>(grade));
}

struct FaultSample {
  Timestamp time;
  Tid tid;
  FaultGrade grade = FaultGrade::Fine;
  RawStack stack;             // good only while the sample is being handled
  bool fills_buffer = false;  // for a fine one: those after it may be missing, up to this drain
};

// Copies a thread's stack at some of its page faults, without stopping it. It belongs to one thread.
class FaultSampler {
 public:
  // With the fine and the coarse grade on. Throws Error, with the cause and fix, where the kernel refuses.
  static std::unique_ptr<FaultSampler> start(const Process& process, const Budget& budget,
                                             KernelSamplerOptions beside);
  virtual ~FaultSampler() = default;

  // A grade is off too if it does not fit in the budget.
  virtual bool is_on(FaultGrade grade) const = 0;
  virtual void set_on(FaultGrade grade, bool on) = 0;

  // Where the limits leave some threads unwatched, the remaining event sets go to these.
  virtual void watch_active(std::span<const Tid> active) = 0;

  // As KernelSampler::start_on_cpus(), and permanent. Nothing changes where that is refused.
  virtual void move_to_cpus() = 0;

  // They become readable when a buffer is filling up with samples that are not fine.
  virtual std::vector<int> descriptors() const = 0;
  // In order of time. It takes all there is, since only then can it tell whether a buffer was full.
  virtual void drain(const std::function<void(const FaultSample&)>& handle) = 0;
};

}  // namespace rsvp
