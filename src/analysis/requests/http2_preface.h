#pragma once

#include <cstdint>

#include "model/sockets.h"

namespace rsvp {

// Knows the start of an HTTP/2 connection by its sizes. The client opens with a preface, and each side soon
// acknowledges the other's settings in a frame of nine bytes, which is shorter than any message of HTTP/1.
// TLS adds 21, 22 or 29 bytes to that, and opens with a longer message.
class Http2Preface {
 public:
  // Call it for each read and write.
  bool is_acknowledged_by(const SocketUse& use) {
    constexpr int kMostUses = 12;
    constexpr int kLeastPreface = 33;
    constexpr int kLeastClientHello = 128;
    constexpr int kLeastHeaders = 64;
    if (uses_ == kMostUses) return false;
    ++uses_;
    // A body of HTTP/1 can have any size, but follows its headers.
    const bool may_be_body = last_bytes_ >= kLeastHeaders && was_write_ == use.is_write();
    last_bytes_ = use.bytes;
    was_write_ = use.is_write();
    if (opening_bytes_ == 0) {
      if (!use.is_write()) opening_bytes_ = use.bytes;
      return false;
    }
    if (may_be_body) return false;
    if (use.bytes == 9) return opening_bytes_ >= kLeastPreface;
    return (use.bytes == 30 || use.bytes == 31 || use.bytes == 38) && opening_bytes_ >= kLeastClientHello;
  }

 private:
  std::uint16_t opening_bytes_ = 0;
  std::uint16_t last_bytes_ = 0;
  bool was_write_ = false;
  std::uint8_t uses_ = 0;
};

}  // namespace rsvp
