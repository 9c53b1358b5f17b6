#pragma once

#include <memory>
#include <vector>

#include "base/token_bucket.h"
#include "capture/memory/fault_accounting.h"
#include "capture/process/process_context.h"

namespace rsvp {

// Finds out where the target's page faults happen, as finely as a few hundred samples a second allow. It
// belongs to the capture thread.
class FaultCollector {
 public:
  // `resources` are the totals at the start.
  FaultCollector(SessionContext& session, Duration sample_period, const Resources& resources);

  // In between, page faults are only counted.
  void stop();
  void start(bool start_at_exec);

  // They become readable when collect() is overdue.
  std::vector<int> descriptors() const { return sampler_ ? sampler_->descriptors() : std::vector<int>{}; }
  // A tracer picks each sample's grade itself.
  void add(ProcessContext& process, const Record& record, const Record::Faulted& faulted);

  // Call after the samples have been drained, which tell of new threads and code.
  void collect();
  void note_reading(std::span<const Tid> active, const Resources& totals, Timestamp now, bool is_last);

 private:
  void add(const FaultSample& sample);
  void enter(ProcessContext& process, Timestamp time, Tid tid, FaultGrade grade, const RawStack& raw);
  void limit_rates(Timestamp now);

  SessionContext& session_;
  FaultAccounting accounting_;
  std::unique_ptr<FaultSampler> sampler_;

  struct Rates {
    TokenBucket fine{100, std::chrono::seconds(2)};
    TokenBucket coarse{200, std::chrono::seconds(3)};
  };

  Duration sample_period_;
  Timestamp flooded_at_;
  Rates rates_;
};

}  // namespace rsvp
