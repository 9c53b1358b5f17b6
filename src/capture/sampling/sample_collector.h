#pragma once

#include <memory>
#include <optional>

#include "capture/deep_stacks/stack_holes.h"
#include "capture/deep_stacks/stack_joiner.h"
#include "capture/sampling/sample_audit.h"
#include "capture/threads/counter_reader.h"

namespace rsvp {

// Turns the records of a process's sampler into events, and keeps its address space and threads up to date.
class SampleCollector {
 public:
  // Throws Error if that sampler cannot be used.
  SampleCollector(ProcessContext& context, const SampleOptions& options);

  // Once the target is running its own program.
  void start();
  void set_rate(unsigned rate_hz);
  // Detaches from the target's threads for a pause, and attaches again afterwards.
  void set_attached(bool attached);
  SampleSource& source() { return *source_; }

  void collect(bool is_last = false);
  // All samples up to this time have been passed on.
  Timestamp collected_at() const;
  void note_reading(const CounterReader::Reading& reading, Timestamp now);
  // Detaches and collects the remaining samples.
  void stop();

  const Event& last_sample() const { return last_sample_; }

 private:
  void handle(const Record& record);
  void add_sample(const Record& record, const Record::Sampled& sampled);
  void publish();

  ProcessContext& context_;
  std::unique_ptr<SampleSource> source_;
  SampleSource::Handle handle_ = [this](const Record& record) { handle(record); };
  SampleAudit audit_{context_.events};
  StackHoles holes_{context_.process, context_.sources};
  StackJoiner joiner_;
  std::optional<Sampling> published_;
  Event last_sample_{{}, Sample{}};
  bool has_lost_mappings_ = false;
  bool is_attached_ = true;
  Timestamp collected_at_;
};

}  // namespace rsvp
