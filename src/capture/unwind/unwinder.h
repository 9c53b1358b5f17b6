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
  std::size_t depth = 0;  // frames found so far, including this one once it is recorded
  int stack_switches = 0;
  int expression_steps = 0;
  bool is_stack_pointer_inexact = false;  // it may really lie higher
  bool may_lack_caller = false;
};

struct UnwoundFrame {
  LocationId location;
  Address stack_pointer;  // places it among what else lies on the stack, such as an interpreter's frames;
                          // zero for a frame from the kernel's chain
  Address address;        // as that of its location, but in the process
};

struct Unwound {
  std::vector<UnwoundFrame> frames;  // innermost first; empty if the instruction pointer is in no known code
  StackEnd end = StackEnd::Entry;
  bool met_unknown_code = false;
  std::vector<StackExtent> extents;
  std::optional<WalkState> cut;  // where the copy was too short; the kernel's chain may have led further
  Address missing;               // with a cut: the word that it needed

  // The frame at which the walk stopped because the frame pointer is unknown.
  struct Stuck {
    CodeAddress at;
    Address stack_pointer;
    UnwindRule rule;
  };
  std::optional<Stuck> lacks_frame_pointer;
};

// Turns registers and copied stack memory into frames, and sees nothing else of the target. In each step, the
// current instruction's UnwindRule gives the caller's registers. The usual step on x86-64 is:
//
//   higher   | caller's frame   |
//            +------------------+ <- frame address (CFA) = rule.base + rule.offset: the caller's SP
//            | return address   |    at CFA - 8: the caller's IP
//            | saved registers  |    at CFA + rule.saved[i]
//            | locals           |
//   lower    +------------------+ <- SP: the copy begins at the innermost frame's
//
// Signal frames and other unusual ones take DWARF expressions or a saved context. Code without unwind data
// has a rule that is inferred from its instructions, or is walked by its frame pointer. Beyond the copy, and
// on a goroutine's stack, only the kernel's chain of frame pointers leads on. The stack may be garbage, so
// every step must move up it, apart from a limited number of stack switches and returns through a register. A
// step that needs a word beyond the copy ends the walk with a `cut`, from which resume() can go on.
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
