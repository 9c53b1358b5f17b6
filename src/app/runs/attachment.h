#pragma once

#include <functional>
#include <optional>

#include "app/cli/command_line.h"
#include "app/history/live_history.h"
#include "capture/session/capture.h"
#include "platform/process/launch.h"

namespace rsvp {

// The process that the command line means: found, or forked and waiting. Nothing has touched it yet.
class ChosenTarget {
 public:
  // Throws Error.
  explicit ChosenTarget(const Options& options);

  // At the end of a run. `more` ends the message.
  void tell_if_left_running(std::string_view more = {}) const;

  std::optional<LaunchedProgram> launched;
  std::vector<Pid> pids;  // the first is the root
  Process process;
};

// A running capture and the history that it fills.
class Attachment {
 public:
  // Given why perf events are refused, whether the user wants ptrace instead.
  using PtraceQuestion = std::function<bool(const std::string& refusal)>;

  // Starts a launched program. Throws Error.
  Attachment(ChosenTarget& target, const Options& options, HistoryLimits limits, EventTap tap,
             const PtraceQuestion& ask = {});

  LiveHistory& history() { return history_; }
  Capture& capture() { return *capture_; }
  const SourceReader& source_reader() const { return source_reader_; }

  // Ends capture, and returns all that it has found and named.
  Snapshot finish();

 private:
  LiveHistory history_;
  std::optional<Capture> capture_;
  SourceReader source_reader_;
};

}  // namespace rsvp
