#pragma once

#include <string_view>

#include "model/sockets.h"

namespace rsvp {

// A SocketUse as the kernel reports it, without rsvp's ids.
struct SocketRecord {
  SocketUse use;
  Pid pid;
  Tid tid;
  std::string_view server;  // good until the next drain
};

}  // namespace rsvp
