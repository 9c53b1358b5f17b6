#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

// One end of a connection. The system does not soon give its number to another.
using SocketKey = Id<struct SocketTag>;
// Both ends of a connection have the same, which a later connection may have too.
using ConnectionKey = Id<struct ConnectionTag>;

// A call on a TCP or Unix stream socket. It says nothing of what the bytes were.
struct SocketUse {
  enum class Kind : std::uint8_t {
    Lost,  // uses of any socket are missing here
    Read,
    Wrote,
    ReadEnd,          // the other end will send no more
    Connected,        // it has begun to. Only the socket is known
    WroteAlertSized,  // as many bytes as the alert that ends a TLS connection has
  };

  bool is_write() const { return kind == Kind::Wrote || kind == Kind::WroteAlertSized; }

  Timestamp time;  // of a write, when its last bytes left
  ThreadId thread;
  Kind kind = Kind::Lost;
  bool is_accepted = false;  // otherwise this end made the connection
  SocketKey socket;
  ConnectionKey connection;
  ObjectId server;                 // the port or the path, and for an outgoing connection its address too
  std::optional<Duration> queued;  // of a read: since its first bytes arrived, if that was seen
  std::uint16_t bytes = 0;         // or the most that fits
};

}  // namespace rsvp
