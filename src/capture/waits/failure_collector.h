#pragma once

#include <memory>
#include <optional>

#include "capture/process/process_context.h"

namespace rsvp {

// Copying a stack more than doubles the time of a page fault, which would lengthen the very stutters that
// allocation causes. So each burst of faults stops the copying, for longer than the last one did.
class FaultPauses {
 public:
  // With the faults since the last reading. True if a pause has just begun or ended.
  bool update(std::uint64_t faults, Timestamp now);
  bool is_paused() const { return until_.has_value(); }

 private:
  std::optional<Timestamp> until_;
  Duration next_length_ = std::chrono::milliseconds(100);
};

// Finds where the target got the signal that killed it.
class FailureCollector {
 public:
  explicit FailureCollector(ProcessContext& context) : context_(context) {}

  // Without a tracer. It slows page faults, so only the root gets it.
  void trap_page_faults(bool start_at_exec);
  void drop_trap() { trap_.reset(); }
  // With one.
  void note_signal(const Record& record, const Record::Signalled& signalled);

  void note_resources(const Resources& resources, Timestamp now);
  // Between readings, so that a burst of page faults is cut short.
  void quick_poll(Timestamp now);
  void note_new_thread() { has_one_thread_ = false; }
  void note_exit(const ExitStatus& exit, const Event& last_sample);

 private:
  struct Failure {
    Timestamp time;
    ThreadFailed where;
  };
  Failure failure_at(const TrappedStack& trapped, bool inferred);
  std::optional<Failure> from_signals(const ExitStatus& exit);
  std::optional<Failure> from_page_faults(bool is_abort, const Event& last_sample);
  std::optional<Failure> from_last_sample(const Event& last_sample) const;

  ProcessContext& context_;
  const Process& process_ = context_.process;
  std::unique_ptr<FailureTrap> trap_;
  std::vector<TrappedStack> signals_;  // the newest first
  FaultPauses pauses_;
  std::optional<std::uint64_t> fault_count_;
  Timestamp healthy_at_;
  bool has_one_thread_ = true;
};

}  // namespace rsvp
