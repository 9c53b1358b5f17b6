#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/time.h"

namespace rsvp {

inline constexpr unsigned kDefaultRateHz = 997;
inline constexpr unsigned kMinRateHz = 1;
inline constexpr unsigned kMaxRateHz = 20'000;

enum class System : std::uint8_t { Linux, MacOs };

// Threads are suspended through ptrace on Linux, and through Mach on macOS.
enum class Sampler : std::uint8_t { Perf, Suspending };

constexpr std::string_view name_of(Sampler sampler, System system) {
  if (sampler == Sampler::Perf) return "perf";
  return system == System::MacOs ? "mach" : "ptrace";
}

struct Sampling {
  Sampler sampler = Sampler::Perf;
  unsigned rate_hz = kDefaultRateHz;
  Duration period{};                    // the CPU time that one sample stands for
  bool includes_kernel_time = true;     // perf without privilege sees user mode alone
  std::uint32_t threads_on_ptrace = 0;  // beside perf; only old recordings have any
  System system = System::Linux;

  bool operator==(const Sampling&) const = default;
};

// Why unwinding stopped.
enum class StackEnd : std::uint8_t {
  Entry,         // it reached the thread's entry: the stack is whole
  CopyTooShort,  // the rest lies outside the bytes that were copied
  NoUnwindData,  // neither unwind data nor a frame pointer leads on, or the stack is garbage
  TooDeep,
};
inline constexpr std::size_t kStackEndCount = 4;

enum class LossReason : std::uint8_t {
  KernelBuffer,  // the kernel's buffer was full, or it throttled sampling
  Backlog,       // one of rsvp's own queues was full
  Missed,        // a thread used CPU time while no sampler could catch it
};
inline constexpr std::size_t kLossReasonCount = 3;

}  // namespace rsvp
