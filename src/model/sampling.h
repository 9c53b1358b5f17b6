#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/time.h"
#include "model/rights.h"

namespace rsvp {

inline constexpr unsigned kDefaultRateHz = 997;
// Of --watch and --push. It gives a delay of 20 ms the three samples that it takes to name a function.
inline constexpr unsigned kUnattendedRateHz = 199;
inline constexpr unsigned kMinRateHz = 1;
inline constexpr unsigned kMaxRateHz = 20'000;

enum class System : std::uint8_t { Linux, MacOs };

// Threads are suspended through ptrace on Linux, and through Mach on macOS.
enum class Sampler : std::uint8_t { Perf, Suspending };

constexpr std::string_view name_of(Sampler sampler, System system) {
  if (sampler == Sampler::Perf) return "perf";
  return system == System::MacOs ? "mach" : "ptrace";
}

// Whether a source supports something, and if not, what it would need.
enum class Support : std::uint8_t { Unknown, Yes, NeedsRoot, NeedsOtherSampler, NotOnThisSystem };

// What a source can capture. Analysis checks these, never the name of the sampler or the system.
struct Abilities {
  Support kernel_frames = Support::Unknown;
  Support kernel_faults = Support::Unknown;  // the page faults within system calls
  Support deep_stacks = Support::Unknown;    // it copies a stack of any size whole
  Support brief_runs = Support::Unknown;     // it samples a thread that runs only for moments
  Support tracing = Support::Unknown;        // of switches, signals and network calls

  bool operator==(const Abilities&) const = default;
};

constexpr Abilities abilities_of_perf(bool sees_kernel, bool has_tracer = true) {
  const Support kernel = sees_kernel ? Support::Yes : Support::NeedsRoot;
  return {kernel, kernel, Support::NeedsOtherSampler, Support::Yes, has_tracer ? kernel : Support::NeedsRoot};
}

constexpr Abilities abilities_of_suspending(bool has_perf_events) {
  const Support with_perf = has_perf_events ? Support::NeedsOtherSampler : Support::NotOnThisSystem;
  const Support with_root = has_perf_events ? Support::NeedsRoot : Support::NotOnThisSystem;
  return {with_perf, with_root, Support::Yes, with_perf, with_root};
}

struct Sampling {
  Sampler sampler = Sampler::Perf;
  unsigned rate_hz = kDefaultRateHz;
  Duration period{};                    // the CPU time that one sample stands for
  bool includes_kernel_time = true;     // perf without privilege sees user mode alone
  std::uint32_t threads_on_ptrace = 0;  // beside perf; only old recordings have any
  System system = System::Linux;
  Abilities abilities;
  Rights rights = Rights::Unknown;

  bool operator==(const Sampling&) const = default;
};

// Why unwinding stopped.
enum class StackEnd : std::uint8_t {
  Entry,         // it reached the thread's entry: the stack is whole
  CopyTooShort,  // the rest lies outside the bytes that were copied
  NoUnwindData,  // neither unwind data nor a frame pointer leads on, or the stack is garbage
  TooDeep,
};

enum class LossReason : std::uint8_t {
  KernelBuffer,  // the kernel's buffer was full, or it throttled sampling
  Backlog,       // one of rsvp's own queues was full
  Missed,        // a thread used CPU time while no sampler could catch it
};
inline constexpr std::size_t kLossReasonCount = 3;

}  // namespace rsvp
