#pragma once

#include <memory>
#include <optional>
#include <string>

#include "capture/markers/marker_collector.h"
#include "capture/memory/fault_collector.h"
#include "capture/probes/probe_collector.h"
#include "capture/sampling/sample_collector.h"
#include "capture/waits/wait_collector.h"
#include "platform/sources/pause.h"

namespace rsvp {

struct CaptureOptions {
  Sampler sampler = Sampler::Perf;
  unsigned rate_hz = kDefaultRateHz;
  std::optional<Duration> duration;
  // For a process that waits to exec: the program it will run.
  std::optional<std::string> launched_path;
  ProbeOptions probes;
  bool kernel_frames = true;  // where available
  // How long events may be held back. Waking the threads that take them costs more than what those then do.
  Duration batching_delay{};
};

// What the user asks for during a run.
struct CaptureRequests {
  unsigned rate_hz = kDefaultRateHz;
  std::optional<std::string> frame_function;
  std::optional<bool> paused;
};

// One process of a session: its collectors, and the order in which they run.
class ProcessCapture {
 public:
  // Throws Error, with the cause and cure, if it cannot be profiled. Pauses go straight to the sink.
  ProcessCapture(SessionContext& session, const Process& process, ProcessId id, const CaptureOptions& options,
                 const EventSink& sink);

  // For a launched program that is held with its libraries loaded.
  void place_probes();
  void start() { samples_.start(); }
  void serve(const CaptureRequests& requests);

  // Returns the time up to which all of its events have been added.
  Timestamp collect();
  bool take_need_for_early_collect() { return probes_.take_need_for_early_collect(); }
  void read_counters(Timestamp now);

  // Returns early, and false, if the process exits or a collection is urgent.
  bool wait(Duration timeout);
  WaitCollector& waits() { return waits_; }

  bool has_exited() const { return context_.process.has_exited(); }
  // Detaches and collects the remaining events. Returns the exit, if the process has exited.
  std::optional<ProcessExited> finish();

 private:
  void update_pause(std::optional<bool> wanted);
  void report_pause(Pause::Notice notice) const;
  void collect_marks();
  void look_for_libraries();
  void note_files(const std::vector<CodeMapping>& files);

  ProcessContext context_;
  ProbeCollector probes_;  // closed after the rest, or the target's new threads would wait for that
  CounterReader counters_{context_};
  SampleCollector samples_;
  WaitCollector waits_{context_};
  FaultCollector faults_;
  LoadedBinaries binaries_{context_.process};
  MarkerCollector markers_{context_};
  EventSink sink_;
  std::unique_ptr<Pause> pause_;
  Timestamp look_for_libraries_until_;
};

}  // namespace rsvp
