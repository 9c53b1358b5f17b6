#pragma once

#include <functional>
#include <optional>

#include "capture/sampling/burst_policy.h"
#include "capture/session/process_table.h"

namespace rsvp {

// The heap cannot be watched. The text can follow "since".
class HeapRefused : public Error {
 public:
  using Error::Error;
};

// The processes that are profiled together, and the order in which their collectors run. It has no thread or
// clock of its own, and reaches the system only through its sources.
class Session {
 public:
  // Throws Error, with the cause and cure, if a target cannot be profiled. Pauses go straight to the sink.
  Session(Sources& sources, Namer& namer, const Process& root, CaptureOptions options, EventSink sink);

  // For a launched program that is held with its libraries loaded.
  void place_probes();

  // Collects until all processes have exited, the duration is over, or `requests` gives nothing.
  void run(const std::function<std::optional<CaptureRequests>()>& requests);

  // Passes on the events that are being held back.
  void send(bool is_last = false);

 private:
  void serve(const CaptureRequests& requests);
  void update_pause(std::optional<bool> wanted);
  void update_phase();
  bool needs_every_moment(Timestamp now);
  Duration longest_interval(std::size_t events_of_round) const;
  void publish_sampling();
  void read_counters(Timestamp now, bool even_if_idle);
  Timestamp collect(bool is_last = false);
  void finish_reading(Timestamp now, bool is_last = false);
  bool have_all_exited();
  void wait(Duration timeout);
  void finish();

  CaptureOptions options_;
  Namer& namer_;
  EventSink sink_;
  SessionContext context_;
  ProcessTable table_;
  BurstPolicy bursts_{context_.events, table_.source()};
  std::optional<Sampling> published_;
  std::string chosen_frame_function_;
  ProcessId next_without_choice_ = kRootProcess;
  Timestamp drained_until_;
  Timestamp switches_until_;
  Timestamp read_at_;
  Duration reading_interval_ = kReadingInterval;
  std::optional<Duration> cpu_time_;  // of all processes, at that reading
  Duration paused_time_{};            // left out of the estimates of system calls
  std::optional<KernelCounts> kernel_counts_;
  Timestamp sent_at_;
};

}  // namespace rsvp
