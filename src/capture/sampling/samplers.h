#pragma once

#include <memory>
#include <optional>

#include "capture/deep_stacks/stack_joiner.h"
#include "capture/process/address_space.h"
#include "capture/sampling/clock_choice.h"
#include "capture/sampling/sample_audit.h"
#include "capture/sampling/suspending_sampler.h"
#include "capture/threads/counter_reader.h"
#include "platform/sources/kernel_sampler.h"

namespace rsvp {

// The CPU time between samples. Round rates are detuned a little, or they would lock in step with timers.
Duration period_for(unsigned rate_hz);

// Runs perf or ptrace, and feeds what it takes to the interpreter. It belongs to the capture thread.
class Samplers {
 public:
  struct Options {
    Sampler sampler = Sampler::Perf;
    unsigned rate_hz = kDefaultRateHz;
    bool start_at_exec = false;
    bool kernel_frames = false;
  };

  // Throws Error if that sampler cannot be used.
  Samplers(const Process& process, Options options, EventBuffer& outbox, AddressSpace& address_space,
           ThreadRegistry& registry);

  // Once the target is running its own program.
  void start();
  void set_rate(unsigned rate_hz);
  // A thread has one tracer at a time, so ptrace makes way for a pause.
  void set_ptrace_allowed(bool allowed);

  // Returns early, and false, if the target exits, a collection is urgent, or one of `also_for` is readable.
  bool wait(Duration timeout, std::vector<int> also_for);
  void collect();
  // All samples up to this time have been passed on.
  Timestamp collected_at() const;
  void note_reading(const CounterReader::Reading& reading, Timestamp now);
  // Lets go of the target and collects the rest.
  void stop();

  bool is_on_cpus() const { return clock_.is_on_cpus(); }

 private:
  void start_perf();
  void start_ptrace();
  void change_clock();
  void collect_from_perf();
  void collect_from_ptrace();
  void handle(const KernelRecord& record);
  void add_perf_sample(const KernelRecord& record, const KernelRecord::Stack& stack);
  void add_ptrace_sample(const SuspendedSample& sample);
  void note_problems(const SuspendingSampler::Batch& batch);

  void publish();

  const Process& process_;
  Options options_;
  EventBuffer& outbox_;
  AddressSpace& address_space_;
  ThreadRegistry& registry_;
  SampleAudit audit_;
  StackJoiner joiner_;
  Duration period_;
  std::unique_ptr<KernelSampler> perf_;
  // While one perf sampler takes over from another, both run. Each moment is taken from just one.
  Range<Timestamp> perf_covers_{{}, Timestamp::max()};
  ClockChoice clock_;
  std::unique_ptr<SuspendingSampler> ptrace_;
  bool lost_kernel_records_ = false;
  bool is_ptrace_allowed_ = true;
  Timestamp collected_at_;
  std::optional<Sampling> published_;
};

}  // namespace rsvp
