#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "platform/descriptor.h"

namespace rsvp {

// Whether a standard stream is a terminal that sudo has made for this run, as it does with use_pty.
bool terminal_ends_with_rsvp();

// The terminal that standard output goes to. Keys come from it too, whatever standard input is. There can be
// only one, since signal handlers give it back.
class Terminal {
 public:
  struct Size {
    int columns = 0;
    int rows = 0;
  };

  struct Input {
    std::string keys;
    bool needs_redraw = false;  // resized, or used by another program
  };

  // Changes nothing yet. Throws Error if standard output is no terminal, or one that cannot be read.
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Takes the whole screen and single keys, whenever rsvp is in the foreground. Ctrl-Z and fatal signals give
  // them back first. Returns early on input, and on wake(), which any thread may call.
  Input wait(std::chrono::milliseconds timeout);
  void wake() const;

  // The view has a screen of its own. A launched program gets the ordinary one, and the raw keys.
  enum class Use : std::uint8_t { View, Program };
  void use_for(Use use);

  // As it was found, until the next wait().
  void give_back() const;

  // Never waits: what a slow line does not take is sent during wait().
  void write(std::string_view bytes);

  // Whether it is taken, and all that was written has gone.
  bool is_ready() const;
  bool is_in_background() const;
  bool has_hung_up() const { return has_hung_up_; }
  Size size() const;

 private:
  bool take();
  void flush();

  Descriptor device_;
  std::array<Descriptor, 2> waker_;  // the end to read, and the end to write
  std::string unsent_;
  Use use_ = Use::View;
  bool has_hung_up_ = false;
};

}  // namespace rsvp
