#pragma once

#include <vector>

#include "capture/process/process_context.h"

namespace rsvp {

// Turns the reads and writes of servers into events. Where they cannot be seen, it tells a server's user why.
class SocketCollector {
 public:
  // The tracer may be null.
  SocketCollector(SessionContext& session, SwitchTracer* tracer);

  // Call when the switches have been collected up to that time.
  void collect(Timestamp until);

 private:
  void look_for_server(Timestamp now);

  SessionContext& session_;
  SwitchTracer* tracer_;
  std::optional<std::string> refusal_;
  Timestamp next_look_;
  Duration look_interval_ = std::chrono::milliseconds(100);
  std::vector<SocketRecord> records_;
};

}  // namespace rsvp
