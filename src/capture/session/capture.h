#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "capture/naming/namer.h"
#include "capture/probes/probe_collector.h"
#include "model/events.h"
#include "platform/process/launch.h"
#include "platform/process/process.h"

namespace rsvp {

struct CaptureOptions {
  Sampler sampler = Sampler::Perf;
  unsigned rate_hz = kDefaultRateHz;
  std::optional<Duration> duration;
  // For a process that waits to exec: the program it will run.
  std::optional<std::string> launched_path;
  ProbeOptions probes;
  bool kernel_frames = true;  // where they can be had
  // How long events may be held back. Waking the threads that take them costs more than what those then do.
  Duration timeout{};
};

// The live source of events. The sink is called from more than one thread.
class Capture {
 public:
  // Throws Error, with the cause and cure, if the process cannot be profiled: PerfRefused where
  // only the sampler is to blame.
  Capture(const Process& process, const CaptureOptions& options, const EventSink& sink);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  // Starts the program too, if it was launched. Throws Error if that fails.
  void start(LaunchedProgram* launched = nullptr);
  void set_rate(unsigned rate_hz) { requests_.rate_hz = rate_hz; }
  // Each call of it ends a frame from now on. An empty name takes the choice back.
  void choose_frame_function(std::string name);
  // Holds all of the target's threads still, or lets them go, as do the end of capture, Ctrl-Z and rsvp's
  // death. TargetPaused tells when. Throws Error, with the cause and cure, if they cannot be held.
  void set_paused(bool paused);

  // True once capture has ended: by the target's exit, the end of the duration, or a failure.
  bool wait_for_end(Duration timeout) const { return ended_.wait_for(timeout) == std::future_status::ready; }
  // Holds no thread and sends no event after this, except for names.
  void stop();
  Namer::State naming() const { return namer_.state(); }
  // Once stopped: what ended capture early, if anything did.
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  class Run;

  // From other threads to the capture thread.
  struct Requests {
    std::atomic<unsigned> rate_hz;
    std::mutex mutex;
    std::optional<std::string> frame_function;
    std::optional<bool> paused;
  };

  const Process& process_;
  Namer namer_;
  std::unique_ptr<Run> run_;
  Requests requests_;
  EventSink sink_;
  bool watches_named_functions_;
  std::promise<void> end_;
  std::future<void> ended_ = end_.get_future();
  std::optional<std::string> failure_;
  std::jthread thread_;
};

}  // namespace rsvp
