#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "capture/session/session.h"
#include "platform/process/launch.h"
#include "platform/process/process.h"

namespace rsvp {

// The live source of events: a session on a thread of its own. The sink is called from more than one thread.
class Capture {
 public:
  // Throws Error, with the cause and cure, if it cannot profile: PerfRefused if only the sampler is to blame,
  // and HeapRefused if only the heap is.
  Capture(const Process& process, const CaptureOptions& options, const EventSink& sink);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  // Starts the program too, if it was launched. Throws Error if that fails.
  void start(LaunchedProgram* launched = nullptr);
  void set_rate(unsigned rate_hz);
  // Each call of this function ends a frame from now on. An empty name undoes the choice.
  void choose_frame_function(std::string name);
  // From now on, with probes. If there can be none, a warning says why.
  void watch_heap();
  // Pauses or resumes all of the target's threads, and reports it as TargetPaused. The end of capture, Ctrl-Z
  // and rsvp's death also resume them. Throws Error, with the cause and cure, if they cannot be paused.
  void set_paused(bool paused);

  // True once capture has ended: by the target's exit, the end of the duration, or a failure.
  bool wait_for_end(Duration timeout) const { return ended_.wait_for(timeout) == std::future_status::ready; }
  // Holds no thread and sends no event after this, except for names.
  void stop();
  Namer::State naming() const { return namer_.state(); }
  // Once stopped: what ended capture early, if anything did.
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  std::optional<CaptureRequests> take_requests();

  const Process& process_;
  Namer namer_;
  std::unique_ptr<Sources> sources_ = system_sources(own_budget());
  std::optional<Session> session_;

  std::mutex mutex_;
  CaptureRequests requests_;  // from other threads
  EventSink sink_;
  bool needs_probes_at_start_;
  std::promise<void> end_;
  std::future<void> ended_ = end_.get_future();
  std::optional<std::string> failure_;
  std::jthread thread_;
};

}  // namespace rsvp
