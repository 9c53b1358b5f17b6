#pragma once

#include <memory>
#include <optional>

#include "capture/sampling/sample_collector.h"
#include "capture/session/call_watcher.h"
#include "capture/session/capture_options.h"
#include "capture/threads/thread_reader.h"
#include "capture/waits/failure_collector.h"

namespace rsvp {

// One process of a session, and its collectors. A process may be gone before rsvp hears of it, so all that
// needs it alive is set up only at its first collection.
class ProcessCapture {
 public:
  ProcessCapture(SessionContext& session, std::shared_ptr<const Process> process, ProcessFound found,
                 Timestamp time, const CaptureOptions& options, SampleSource& source, SampleAudit& audit);

  ProcessContext& context() { return context_; }
  FailureCollector& failures() { return failures_; }
  // Null until watch_calls().
  CallWatcher* calls() { return calls_.get(); }
  void watch_calls();
  // For one that was running before the session, once its later mappings will be reported.
  void start();

  // One of its records, other than a fork, a wait or a page fault.
  void handle(const Record& record);

  // These two come before a drain, so that it brings all records up to what they have found.
  void read_counters(bool even_if_idle);
  void check_for_exit(bool even_without_sign);

  // After a drain. Returns the time up to which all of its events have been added.
  Timestamp collect(Timestamp drained_until);
  void note_reading(Reading& reading);
  // Its own counters, if they were read since the last call.
  std::optional<Resources> take_resources();

  bool has_exited() const { return exit_.has_value(); }
  // Whether it has exited and no more of its records are due.
  bool is_over(Timestamp drained_until) const;

  // Collects the remaining events. Returns the exit, if there was one.
  std::optional<Event> finish();

 private:
  // From the first call on, unless the process has gone by then.
  bool watches_calls();
  void note_end(const Record& record, const ThreadExit* exit);
  void send_command_line(std::vector<std::string> arguments, Timestamp time);

  std::shared_ptr<const Process> process_;
  const CaptureOptions& options_;
  ProcessContext context_;
  std::unique_ptr<CallWatcher> calls_;
  SampleCollector samples_;
  ThreadReader threads_{context_};
  FailureCollector failures_{context_};

  std::optional<Duration> cpu_time_;  // at the last reading
  bool has_new_counters_ = false;
  Timestamp active_at_;
  std::optional<Timestamp> thread_ended_at_;  // the latest
  bool may_have_exited_ = false;
  std::optional<ProcessExited> exit_;
  Timestamp exit_seen_at_;
  std::vector<std::string> arguments_;
  Timestamp named_at_;  // by its fork or exec
};

}  // namespace rsvp
