#pragma once

namespace rsvp {

// Call once, before any thread starts. Ctrl-C, SIGTERM and SIGHUP then only set a flag, so that reports are
// still written; sent again some seconds later, they end rsvp at once.
void take_over_signals();

bool interrupt_requested();

// Whether SIGTERM was among them. Unlike a user at Ctrl-C, its sender may not send another.
bool termination_requested();

// From now on, SIGUSR1 only sets a flag. The second call reads and clears it.
void take_over_user_signal();
bool take_user_signal();

// While one lives, Ctrl-C is meant for a launched program alone.
class InterruptsIgnored {
 public:
  InterruptsIgnored();
  InterruptsIgnored(const InterruptsIgnored&) = delete;
  InterruptsIgnored& operator=(const InterruptsIgnored&) = delete;
  ~InterruptsIgnored();
};

// From now on, `before_leaving` is called before a signal stops or ends rsvp, and `after_change` once the
// terminal has been resized or rsvp continued. Both must be async-signal-safe.
void watch_terminal_signals(void (*before_leaving)(), void (*after_change)());

// In a forked child, before exec: back to what rsvp was started with. Async-signal-safe.
void restore_inherited_signals();

// While one lives, Ctrl-Z waits: stopping rsvp then would leave a thread of the target stopped with it.
class JobStopDelay {
 public:
  JobStopDelay();
  JobStopDelay(const JobStopDelay&) = delete;
  JobStopDelay& operator=(const JobStopDelay&) = delete;
  ~JobStopDelay();

  // If so, start nothing that needs the delay.
  static bool stop_is_waiting();
};

}  // namespace rsvp
