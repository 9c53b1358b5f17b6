#pragma once

#include <unordered_map>

#include "analysis/history/snapshot.h"
#include "analysis/requests/connection_table.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

// What a thread last used a socket for, and when.
struct Serving {
  RequestRef request;
  Timestamp since;
};
using ServingByThread = std::unordered_map<ThreadId, Serving>;

// Whether the server's threads have stayed with a request. Ask about a write before noting it as served.
class ServingThreads {
 public:
  ServingThreads(const ServingByThread& serving, const Snapshot& state, const Timelines& timelines)
      : serving_(serving), state_(state), timelines_(timelines) {}

  bool is_being_served(const Request& request, Timestamp now) const;
  // To where its thread had been waiting for it.
  bool has_gone_back(const Request& request, Timestamp now) const;

  // Whether the writer has waited or served another since the reply's last write.
  bool has_paused(const Request& request, const SocketUse& write) const;
  // For how long before the write its thread did nothing that the request is known to have needed.
  Duration time_left_alone(const Request& request, const SocketUse& write) const;
  // Whether the writer had gone idle, and has since read another request, as one that publishes a message is.
  bool is_published(const Request& request, const SocketUse& write) const;

 private:
  std::optional<Timestamp> end_of_idleness(const Request& request, ThreadId thread,
                                           const TimeRange& time) const;

  const ServingByThread& serving_;
  const Snapshot& state_;
  const Timelines& timelines_;
};

}  // namespace rsvp
