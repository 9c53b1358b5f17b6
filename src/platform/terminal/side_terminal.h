#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "platform/descriptor.h"

namespace rsvp {

class OutputRing;

// A terminal for a launched program, while rsvp's own shows the view. A small process keeps what is written
// to it, and passes that on to the real terminal once this object or rsvp is gone, as well as all that
// follows. So the program never blocks, and nothing is lost silently, even if rsvp is killed.
class SideTerminal {
 public:
  // Throws Error.
  SideTerminal();
  SideTerminal(const SideTerminal&) = delete;
  SideTerminal& operator=(const SideTerminal&) = delete;

  // Waits until what was kept is on the real terminal.
  ~SideTerminal();

  // While `launch` runs, it stands in for each standard stream that is a terminal. Call it once, before any
  // other thread writes to those.
  void stand_in_during(const std::function<void()>& launch);

  std::uint64_t bytes_unshown() const;
  std::string last_bytes(std::size_t most) const;
  bool is_closed() const;

  // The next output for the real terminal. Call confirm_shown() once it is there.
  std::string take_unshown();
  void confirm_shown();

  // Never blocks: what the program's terminal cannot take yet is sent by a later call.
  void type(std::string_view keys);
  void follow_real_size() const;

 private:
  std::shared_ptr<OutputRing> ring_;
  Descriptor own_end_;
  Descriptor program_end_;
  Descriptor relay_;
  std::uint64_t taken_until_ = 0;
  std::string untyped_;
};

}  // namespace rsvp
