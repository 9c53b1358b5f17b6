#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "platform/cpu.h"
#include "platform/process/process.h"

namespace rsvp {

// Why this process's threads cannot be suspended, with the fix; or nothing if they can. Touches no thread.
std::optional<std::string> suspension_refusal(const Process& process);

// Suspends threads for a moment each. A thread is attached only from the request until it runs again, so
// between samples the target's signals, job control, forks and execs do not involve rsvp at all.
//
// It belongs to the thread that made it, which it prepares for waking on time. If rsvp dies, whatever is
// still held is let go: by the kernel on Linux, and by a watchdog process on macOS.
class Suspender {
 public:
  struct Stop {
    Registers registers;
    bool in_system_call = false;
    bool broke_off_transfer = false;  // stopping this thread often would harm it
  };

  // Runs while the thread is held, so it must only copy.
  using WhileHeld = std::function<void(Tid, const Stop&)>;
  // Runs once the thread is on its way again.
  using AfterRelease = std::function<void(Tid)>;

  Suspender(const Process& process, WhileHeld while_held, AfterRelease after_release);
  Suspender(const Suspender&) = delete;
  Suspender& operator=(const Suspender&) = delete;
  ~Suspender();

  enum class Answer : std::uint8_t { Served, Asked, NotNow, Refused };
  // Asks a running thread to stop. If it does so at once, the callbacks have run when this returns; a thread
  // that cannot stop yet holds up no other.
  Answer request(Tid tid, bool is_on_another_cpu);

  // Serves threads as they stop, until the deadline.
  void serve_until(Timestamp deadline);

  // Call now and then from another thread. An exec in the target waits for rsvp to acknowledge the death of
  // an attached thread, while request() waits for that exec.
  void break_deadlock();

 private:
  class Tracees;
  std::unique_ptr<Tracees> tracees_;
};

}  // namespace rsvp
