#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/address.h"

namespace rsvp {

// An interpreter's own frames at one instant, before they have names. They are not on the native stack.
struct ScriptStack {
  // Either a frame, or the record that one call of the interpreter keeps on the native stack. That call runs
  // the frames since the record before.
  struct Entry {
    Address object;           // the frame's code, or the record
    std::uint32_t guard = 0;  // tells the code from other code that has had its address; 0 for a record
    std::uint32_t instruction = 0;
    bool is_suspended = false;  // it only passes an exception on, and no call of the interpreter runs it

    bool is_record() const { return guard == 0; }
  };

  struct Copy {
    Address address;
    std::vector<std::byte> bytes;
  };

  std::vector<Entry> entries;  // innermost first; empty if they are unknown
  Address outermost_frame;
  Address thread;       // its pthread_t
  Address lock_holder;  // at a wait: the same for the thread that has the interpreter's lock, if any does
  bool is_cut = false;  // there are more
  // What names the code that is seen for the first time. Moments later it may have been freed, as a module's
  // code is after its import, or the process may have crashed.
  std::vector<Copy> copies;
};

}  // namespace rsvp
