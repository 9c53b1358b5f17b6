#pragma once

#include <mutex>
#include <optional>

#include "model/process.h"
#include "platform/descriptor.h"
#include "platform/macos/process/process_facts.h"

namespace rsvp::macos {

// Detects one process's exit, whatever takes its pid later. Any thread may call it.
class ExitWatch {
 public:
  ExitWatch(Pid pid, const ProcessFacts& facts);

  // Readable from the exit until status() is called; negative if the kernel refused.
  int descriptor() const { return queue_.get(); }
  bool has_exited() const;
  // Whether the pid still leads to this process, or to what is left of it.
  bool owns_pid() const;
  ExitStatus status() const;

 private:
  std::optional<ProcessFacts> own_facts() const;

  Pid pid_;
  std::uint64_t started_at_;
  Descriptor queue_;
  mutable std::mutex mutex_;
  mutable std::optional<ExitStatus> status_;
};

}  // namespace rsvp::macos
