#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "platform/descriptor.h"
#include "platform/macos/mach/ports.h"

namespace rsvp::macos {

// A thread stays suspended when the process that suspended it dies. So a fork of rsvp sleeps until rsvp is
// gone, and then resumes the thread that rsvp was holding, if there is one.
//
// Suspending a thread and noting that cannot be one atomic step, so the Note brackets it twice:
//
//   rsvp                         thread_suspend()    copy    thread_resume()
//   thread               |-------------------------------------------------------|
//   is_surely_suspended                           |--------|
//
// If rsvp dies within the inner span, the watchdog resumes the thread at once. Elsewhere in the outer span,
// the target may have suspended the thread itself, so it is resumed only if it stays suspended for 300 ms.
class Watchdog {
 public:
  // In memory that the two share.
  struct Note {
    std::atomic<bool> is_ready = false;
    // Set from before thread_suspend() until after thread_resume().
    std::atomic<std::uint64_t> thread = MachThreadId::kNone;
    // Set from after thread_suspend() until before thread_resume().
    std::atomic<bool> is_surely_suspended = false;
  };

  // It does not wait for the watchdog to be ready, and a failure shows as has_ended().
  explicit Watchdog(Pid target);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  // No thread may be held.
  ~Watchdog();

  bool has_ended() const;
  // Null unless it would step in if rsvp died now.
  Note* note() const { return !has_ended() && note_->is_ready ? note_ : nullptr; }

 private:
  Note* note_ = nullptr;
  Descriptor link_;  // nothing is sent: each end sees the other close
  Pid pid_;
};

}  // namespace rsvp::macos
