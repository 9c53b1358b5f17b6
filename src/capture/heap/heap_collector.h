#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "capture/heap/block_ledger.h"
#include "capture/heap/heap_coverage.h"

namespace rsvp {

// Turns the records of the preloaded sampler and of the probes into events, and sets the pace of both. It
// belongs to the capture thread.
class HeapCollector {
 public:
  // Without a sampler it needs probes, and throws Error if there can be none, in words that can follow
  // "since".
  HeapCollector(SessionContext& session, std::shared_ptr<PreloadedSampler> sampler);

  // Handles the records up to that time. Call it before each record of another source, so that a stack meets
  // the code and the threads of its own time.
  void advance(Timestamp until);
  void note_exec(Pid pid, Timestamp time);

  HeapCoverage& coverage() { return coverage_; }
  // At the end of each round. `cpu_time` is that of all processes.
  void end_round(Duration cpu_time);

  // Call it after the process's exit has been sent. What it held goes just after that.
  void remove(const ProcessContext& process, Timestamp ended_at);
  void finish();

 private:
  void take_records();
  void note_missed_calls();
  void handle(const HeapRecord& record);
  BlockAllocated locate(ProcessContext& process, const HeapRecord& record);
  BlockLedger& ledger_of(Pid pid);
  void release_all(Pid pid, Timestamp time);
  void set_pace(Timestamp now);
  // Returns their share of the time since the last call.
  double count_probe_cost(Timestamp now, Duration cpu_time);
  void keep_to_bursts(Timestamp now, double cost);
  void publish(Timestamp now, bool is_last);

  SessionContext& session_;
  std::shared_ptr<PreloadedSampler> sampler_;
  HeapCoverage coverage_{session_, sampler_ != nullptr};
  Timestamp started_at_ = session_.sources.now();

  std::deque<HeapRecord> records_;  // taken, and not yet handled
  Timestamp taken_at_;
  BlockId next_block_{0};
  std::unordered_map<Pid, BlockLedger> ledgers_;

  Duration excess_cost_{};  // of the probes, beyond their share
  Timestamp weighed_at_ = started_at_;
  std::optional<Duration> cpu_time_;

  bool has_missed_calls_ = false;
  HeapWatch watch_;
  std::optional<HeapWatch> published_;
  Timestamp published_at_;
};

}  // namespace rsvp
