#pragma once

#include <optional>

#include "analysis/requests/connection_trust.h"
#include "analysis/requests/http2_preface.h"

namespace rsvp {

// The server's end of a connection.
struct Connection {
  SocketKey socket;
  ConnectionKey key;
  ObjectId server;
  Request request;
  ConnectionTrust trust;
  Http2Preface preface;
  Timestamp used_at;
  std::optional<Timestamp> written_at;
  std::optional<Timestamp> unasked_since;
  bool is_streaming = false;  // that has been counted
  bool has_hung_up = false;
  bool is_listed = false;  // among those whose reply may be over
};

}  // namespace rsvp
