#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "capture/sources/stack_plan.h"
#include "capture/sources/stop_log.h"
#include "platform/process/threads.h"
#include "platform/sources/suspender.h"

namespace rsvp {

struct SuspendedSample {
  struct Piece {
    Address begin;
    std::vector<std::byte> bytes;
  };

  Timestamp time;
  Tid tid;
  ThreadGeneration generation;
  ThreadName thread_name;
  Duration weight{};
  int count = 1;  // how many samples of that weight it stands for
  Suspender::Stop stop;
  std::vector<Piece> stack;
  ScriptStack script;
};

// Samples by suspending threads, with ptrace or Mach. No kernel timer picks the moments, so a thread of its
// own does, at jittered intervals. Each tick polls the threads' CPU clocks and stops those that are on a CPU:
//
//   sampler   poll, request ....... copy() ........ hand_over()
//   target    -- running ---------| held |-- running -------------
//
// A thread is held only while its registers, stack and any Python frames are copied. Unwinding is left to the
// caller of take(). Blocked threads are not asked to stop, since that can make their system calls fail.
// StopPacing decides when a stop is safe, and SampleCredit keeps each thread's samples in proportion to its
// CPU time.
class SuspendingSampler {
 public:
  SuspendingSampler(const Process& process, const StackPlan& plan, StopLog& stops, Duration period);

  SuspendingSampler(const SuspendingSampler&) = delete;
  SuspendingSampler& operator=(const SuspendingSampler&) = delete;
  ~SuspendingSampler() { stop(); }

  void set_period(Duration period) { period_ = period; }

  struct Batch {
    std::vector<SuspendedSample> samples;
    std::uint64_t dropped = 0;  // because too many were waiting to be taken
    bool refused = false;       // several requests in a row failed, as under a debugger
  };
  Batch take();

  // Returns once no thread of the target is attached. What was sampled can still be taken.
  void stop();

 private:
  class Loop;

  StopLog& stops_;
  std::atomic<Duration> period_;
  std::mutex mutex_;
  Batch batch_;
  std::size_t batch_bytes_ = 0;
  Suspender* suspender_ = nullptr;
  std::jthread thread_;
};

}  // namespace rsvp
