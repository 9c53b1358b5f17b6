#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>

#include "platform/process/process.h"

namespace rsvp {

// Holds all of a process's threads still, new ones too, for as long as it lives. The system lets them go if
// rsvp dies. It ends by itself with the process, and before Ctrl-Z stops rsvp. Nothing else of rsvp may be
// attached to a thread meanwhile.
class Pause {
 public:
  enum class Notice : std::uint8_t {
    Began,                // no thread has been stopped yet
    LeftTransferRunning,  // a thread is left to finish a large read or write first
    BrokeOffTransfer,
    ThreadRefused,  // a thread could not be attached to
    Refused,        // the process could not be held at all
    Ended,          // all threads have been let go
  };
  // Called on the pause's own thread, at most once for each.
  using Listener = std::function<void(Notice)>;

  Pause(const Process& process, Listener listener);
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause();

  // Call now and then: see Suspender::break_deadlock().
  bool is_active();

 private:
  class Holder;

  std::unique_ptr<Holder> holder_;
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

}  // namespace rsvp
