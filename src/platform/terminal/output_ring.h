#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace rsvp {

// The latest output of a launched program, in memory that rsvp and the OutputRelay share. Places count bytes
// from the start of the output. Only the relay appends. All of it is async-signal-safe.
class OutputRing {
 public:
  static constexpr std::uint64_t kHeldBytes = 1 << 20;

  std::uint64_t end() const { return end_; }
  // The earliest place that can still be read.
  std::uint64_t start() const {
    const std::uint64_t place = end_;
    return place - std::min(place, kHeldBytes);
  }

  // At most kHeldBytes at a time.
  void append(std::string_view bytes) {
    std::uint64_t place = end_;
    for (const char byte : bytes) bytes_[place++ % bytes_.size()] = byte;
    end_ = place;
  }

  // From that place to the end, or to where the ring wraps.
  std::string_view piece_from(std::uint64_t place) const {
    const std::uint64_t offset = place % bytes_.size();
    return {&bytes_[offset], std::min(end_ - place, bytes_.size() - offset)};
  }

  // The next place to show on the real terminal. If that has fallen behind by more than the ring holds, it
  // skips to near the end, so as not to flood the terminal.
  std::uint64_t next_to_show() {
    constexpr std::uint64_t kShownEndBytes = 4 << 10;
    if (shown_until < start()) {
      shown_until = end_ - kShownEndBytes;
      has_unshown = true;
    }
    return shown_until;
  }

  // These two are rsvp's to change while it lives, and then the relay's.
  std::atomic<std::uint64_t> shown_until = 0;
  std::atomic<bool> has_unshown = false;

  std::atomic<bool> is_closed = false;  // nobody has the program's end open any more

 private:
  std::atomic<std::uint64_t> end_ = 0;
  // Twice as large, so that what is being appended overwrites nothing after start().
  std::array<char, 2 * kHeldBytes> bytes_;
};

}  // namespace rsvp
