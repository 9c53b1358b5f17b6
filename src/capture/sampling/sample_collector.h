#pragma once

#include <memory>
#include <optional>

#include "capture/deep_stacks/stack_holes.h"
#include "capture/deep_stacks/stack_joiner.h"
#include "capture/process/process_context.h"
#include "capture/sampling/sample_audit.h"

namespace rsvp {

// Turns one process's CPU samples into events.
class SampleCollector {
 public:
  SampleCollector(ProcessContext& context, SampleSource& source, SampleAudit& audit);

  void ignore_before(Timestamp time) { first_time_ = time; }
  void add(const Record& record, const Record::Sampled& sampled);

  // Once all samples up to `until` have been added. Returns the time up to which they have been passed on.
  Timestamp settle(Timestamp until);
  // Passes on everything, as before the code is replaced by an exec.
  void flush() { joiner_.flush(); }
  void finish() { joiner_.finish(); }

  const Event& last_sample() const { return last_sample_; }

 private:
  ProcessContext& context_;
  Timestamp first_time_ = context_.found_at;
  SampleSource& source_;
  SampleAudit& audit_;
  bool copies_whole_stacks_;
  StackHoles holes_{context_.process, context_.sources};
  StackJoiner joiner_;
  Event last_sample_{{}, Sample{}};
};

}  // namespace rsvp
