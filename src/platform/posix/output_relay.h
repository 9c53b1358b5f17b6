#pragma once

#include <array>
#include <optional>
#include <string>

#include "platform/invoking_user.h"
#include "platform/terminal/output_ring.h"

namespace rsvp::posix {

// The process behind a SideTerminal. It copies the program's output to the ring, and the start of it to a
// file. Once rsvp is done or gone, it passes on to the real terminal what that has not had. The file stays
// only if some output never got there.
class OutputRelay {
 public:
  OutputRelay(OutputRing& ring, std::string path, bool terminal_ends_with_rsvp);

  // In a fork of rsvp, so it makes only async-signal-safe calls.
  [[noreturn]] void run(int program, int file, int rsvp);

 private:
  void stand_alone(std::array<int, 3> descriptors) const;
  bool keep_more();
  void show_the_rest();
  void complete_file();
  void tell_of_file() const;
  [[noreturn]] void finish();

  OutputRing& ring_;
  std::string path_;
  std::string printable_path_;
  std::optional<InvokingUser> user_ = invoking_user();
  bool terminal_ends_with_rsvp_;
  std::uint64_t filed_until_ = 0;
  std::uint64_t dropped_ = 0;  // bytes that the file lacks
};

}  // namespace rsvp::posix
