#pragma once

#include <functional>
#include <list>
#include <optional>

#include "capture/session/process_capture.h"

namespace rsvp {

// The processes that are profiled together, with what they share: ids, binaries and the stream of events. It
// has no thread or clock of its own, and reaches the system only through its sources.
class Session {
 public:
  Session(Sources& sources, Namer& namer, CaptureOptions options, EventSink sink)
      : options_(std::move(options)), namer_(namer), sink_(std::move(sink)), context_(sources, namer) {}

  // The first is the root. Throws Error, with the cause and cure, if it cannot be profiled.
  ProcessCapture& add(const Process& process);

  // Collects until all processes have exited, the duration is over, or `requests` gives nothing.
  void run(const std::function<std::optional<CaptureRequests>()>& requests);
  // Passes on the events that are being held back.
  void send(bool is_last = false);

 private:
  // False if the last process has exited.
  bool finish_exited();
  void wait(Duration timeout);
  void finish();

  CaptureOptions options_;
  Namer& namer_;
  EventSink sink_;
  SessionContext context_;
  std::list<ProcessCapture> processes_;
  ProcessId next_process_ = kRootProcess;
  Timestamp sent_at_;
};

}  // namespace rsvp
