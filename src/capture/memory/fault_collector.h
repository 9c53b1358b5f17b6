#pragma once

#include <memory>
#include <vector>

#include "base/token_bucket.h"
#include "capture/memory/fault_accounting.h"
#include "capture/threads/counter_reader.h"

namespace rsvp {

// Finds out where the target's page faults happen, as finely as a few hundred samples a second allow. It
// belongs to the capture thread.
class FaultCollector {
 public:
  FaultCollector(ProcessContext& context, Duration sample_period);

  // They become readable when collect() is overdue.
  std::vector<int> descriptors() const { return sampler_ ? sampler_->descriptors() : std::vector<int>{}; }
  // Call after SampleCollector::collect(), which learns of new threads and code.
  void collect();
  void note_reading(const CounterReader::Reading& reading, Timestamp now, bool is_last = false);
  // For a target that switches so often that events on its threads slow it.
  void move_to_cpus();

 private:
  void add(const FaultSample& sample);
  void limit_rates(Timestamp now);

  ProcessContext& context_;
  FaultAccounting accounting_;
  std::unique_ptr<FaultSampler> sampler_;
  bool has_moved_ = false;
  Timestamp flooded_at_;
  TokenBucket fine_{100, std::chrono::seconds(2)};
  TokenBucket coarse_{200, std::chrono::seconds(3)};
};

}  // namespace rsvp
