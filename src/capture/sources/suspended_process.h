#pragma once

#include <memory>
#include <vector>

#include "capture/sources/layout_reader.h"
#include "capture/sources/sample_source.h"
#include "capture/sources/suspending_sampler.h"

namespace rsvp {

// One process of a source that samples by ptrace or Mach: its sampler, and the records that come of that.
class SuspendedProcess {
 public:
  SuspendedProcess(const Process& process, StopLog& stops) : process_(process), stops_(stops) {}

  // With no period, no thread stays attached. What was sampled can still be taken.
  void set_period(std::optional<Duration> period);

  bool is_alive() const { return !process_.has_exited(); }
  // Whether it has used CPU time in the last second, or is that new.
  bool is_active(Timestamp now);

  // Losses and refusals go to `handle`.
  std::vector<SuspendedSample> take(const SampleSource::Handle& handle);
  void hand_over(const SuspendedSample& sample, const SampleSource::Handle& handle);
  void note_unwound(const Unwound& unwound);

  // Where nothing reports changes to the code, each batch of samples lies between two readings of the
  // mappings, and is unwound with what those agree on:
  //
  //   reading A | samples | reading B   becomes   Remapped(A and B), samples, Remapped(B)
  //
  // It returns the time up to which no sample is left.
  Timestamp drain_with_code(const SampleSource::Handle& handle, bool is_last);
  // Replaced code loses the samples between two readings and tends to recur, so drains speed up after it.
  bool is_hurried(Timestamp now) const { return now < hurried_until_; }

  // Where something else does, the mappings are read only to find the ends of stacks.
  void find_stacks();

 private:
  std::vector<CodeMapping> read_code();
  void send_code(const std::vector<CodeMapping>& code, const SampleSource::Handle& handle) const;

  const Process& process_;
  StopLog& stops_;
  Clock clock_;
  LayoutReader layouts_{process_, clock_};
  std::vector<CodeMapping> code_;  // as last read
  bool has_sent_code_ = false;
  Timestamp drained_at_;
  Timestamp hurried_until_;
  std::optional<Duration> cpu_time_;
  Timestamp active_at_;
  std::vector<StackPiece> pieces_;  // of the sample that is being handled
  StackPlan plan_;
  std::unique_ptr<SuspendingSampler> sampler_;
  bool is_sampling_ = false;
};

}  // namespace rsvp
