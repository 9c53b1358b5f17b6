#pragma once

#include <sys/wait.h>

#include <csignal>
#include <optional>

#include "platform/linux/ptrace/stopped_call.h"
#include "platform/sources/suspender.h"

// The ptrace code that Suspender and Pause share.
namespace rsvp {

// Owns a stopped thread, and lets it go with the signal that it was about to take.
class Tracee {
 public:
  // `stop` is the signal, with the ptrace event above it.
  Tracee(Tid tid, int stop) : tid_(tid), signal_(stop & 0xff), takes_signal_(stop >> 8 == 0) {}
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;
  ~Tracee() { release(); }

  // False if the thread was killed while it was held. It then stays attached until its death is acknowledged.
  bool release();
  // Empty for 32-bit code, and if the thread was killed meanwhile.
  std::optional<Suspender::Stop> read_and_repair(const std::optional<Registers>& seen_waiting = std::nullopt);

 private:
  Tid tid_;
  int signal_;
  bool takes_signal_;
  bool is_held_ = true;
  std::optional<StoppedCall> call_;
};

// The target waits whenever the calling thread does, so this raises that thread's priority as far as allowed,
// and blocks its signals.
void prepare_to_trace(const char* thread_name);

// WNOWAIT leaves a stop's signal with the thread, so it is still delivered if rsvp is killed now.
inline constexpr int kPeek = WEXITED | WNOHANG | WNOWAIT | __WALL;

// Of an attached thread: its stop or its death.
std::optional<siginfo_t> peek_at(Tid tid);
bool is_stop(const siginfo_t& status);
void acknowledge_death(Tid tid);

}  // namespace rsvp
