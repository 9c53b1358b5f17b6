#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "capture/unwind/code_lookup.h"
#include "capture/unwind/stack_memory.h"
#include "model/sampling.h"
#include "platform/cpu.h"

namespace rsvp {

inline constexpr std::size_t kMaxStackDepth = 65'536;

// A stack that was walked from a stack pointer to its very top.
struct StackExtent {
  Range<Address> range;
  std::optional<Address> link;  // the word in it that holds the stack pointer of the stack it interrupted
};

// Where a walk stands: at a frame, about to step to its caller.
struct WalkState {
  Registers registers;
  CodeAddress at;
  std::size_t depth = 0;  // the frames that have been found, this one included once it is
  int stack_switches = 0;
  int expression_steps = 0;
  bool is_stack_pointer_inexact = false;  // it may really lie higher
  bool may_lack_caller = false;
};

struct UnwoundFrame {
  LocationId location;
  Address stack_pointer;  // places it among what else lies on the stack, such as an interpreter's frames
};

struct Unwound {
  std::vector<UnwoundFrame> frames;  // innermost first; empty if the instruction pointer is in no known code
  StackEnd end = StackEnd::Entry;
  bool met_unknown_code = false;
  std::vector<StackExtent> extents;
  std::optional<WalkState> cut;  // where the copy was too short

  // The frame at which it stopped for want of the frame pointer.
  struct Stuck {
    CodeAddress at;
    Address stack_pointer;
    UnwindRule rule;
  };
  std::optional<Stuck> lacks_frame_pointer;
};

// Turns registers and copied stack memory into frames, and sees nothing else of the target.
class Unwinder {
 public:
  // The result is good until the next call.
  const Unwound& unwind(const Registers& registers, const StackMemory& memory, CodeLookup& code);
  // Goes on from a cut with other memory. The frames are the callers of the one that it stopped at.
  const Unwound& resume(const WalkState& cut, const StackMemory& memory, CodeLookup& code);

 private:
  Unwound result_;
};

}  // namespace rsvp
