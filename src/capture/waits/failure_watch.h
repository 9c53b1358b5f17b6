#pragma once

#include <memory>
#include <optional>

#include "capture/interpreter.h"
#include "capture/thread_registry.h"
#include "capture/waits/allowance.h"
#include "platform/failure_trap.h"

namespace rsvp {

// Finds where the target met the signal that killed it.
class FailureWatch {
 public:
  FailureWatch(const Process& process, bool start_at_exec, Outbox& outbox, Interpreter& interpreter,
               ThreadRegistry& registry);

  void note_resources(const Resources& resources, Timestamp now);
  void note_new_thread() { has_one_thread_ = false; }
  void note_exit(const ExitStatus& exit);

 private:
  struct Failure {
    Timestamp time;
    ThreadFailed where;
  };
  Failure failure_at(const TrappedStack& trapped, bool inferred);
  std::optional<Failure> from_signals(const ExitStatus& exit);
  std::optional<Failure> from_page_faults();
  std::optional<Failure> from_last_sample() const;

  const Process& process_;
  Outbox& outbox_;
  Interpreter& interpreter_;
  ThreadRegistry& registry_;
  std::unique_ptr<FailureTrap> trap_;
  // Copying the stack at this many page faults costs the target under 1% of a core.
  Allowance faults_{4'000, std::chrono::seconds(2)};
  std::optional<std::uint64_t> fault_count_;
  Timestamp healthy_at_;
  bool has_one_thread_ = true;
};

}  // namespace rsvp
