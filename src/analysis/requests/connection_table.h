#pragma once

#include <functional>
#include <unordered_map>

#include "analysis/requests/connection.h"

namespace rsvp {

struct RequestRef {
  SocketKey socket;
  RequestId id;
};

// The connections that the target has accepted.
class ConnectionTable {
 public:
  static constexpr Duration kSweepInterval = std::chrono::seconds(1);

  // Adds the connection if it is new.
  Connection& note_use(const SocketUse& use);

  Connection* find(SocketKey socket);
  // Null unless the request is under way.
  Request* find(const RequestRef& ref);
  // The latest request at the server's end of a connection, or null if that end is not the target's.
  const Request* served_at(ConnectionKey key);

  // Forgets those that have been idle for too long, and those that `is_done`.
  void sweep(Timestamp now, const std::function<bool(Connection&)>& is_done);

 private:
  Timestamp cut_off(Timestamp now) const;

  std::unordered_map<SocketKey, Connection> connections_;
  std::unordered_map<ConnectionKey, SocketKey> sockets_;
};

}  // namespace rsvp
