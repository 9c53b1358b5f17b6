#pragma once

#include <cstdint>
#include <optional>

#include "platform/cpu.h"
#include "symbols/byte_reader.h"

// As much of the x86-64 encoding as it takes to follow branches and the stack. One new address can take
// thousands of instructions, which is too slow with Capstone, and Capstone 4 lacks much of AVX-512.
namespace rsvp::x86 {

// Stands for any operand that is not a whole general register, and for any address that is not one plus a
// constant.
inline constexpr Register kUntracked = Rip;

struct Operation {
  enum class Kind : std::uint8_t {
    Other,    // it changes no general register that it names
    Add,      // to = from + constant, which includes mov and lea
    Load,     // to = [from + constant]
    Store,    // [to + constant] = from
    Clobber,  // to and from get values that are not followed
    Push,     // from
    Pop,      // to
    Leave,
    Call,  // these three lead `constant` bytes on from the instruction's end
    Jump,
    Branch,
    IndirectCall,
    IndirectJump,     // to the address in `from`, or to one that `to` points near
    JumpThroughSlot,  // at a fixed address, as in a PLT
    Return,
    Trap,  // or no instruction at all
  };

  Kind kind = Kind::Trap;
  Register to = kUntracked;
  Register from = kUntracked;
  std::int64_t constant = 0;
  std::size_t size = 1;

  bool is_call() const { return kind == Kind::Call || kind == Kind::IndirectCall; }
  bool goes_straight_on() const { return kind < Kind::Call; }
};

Operation operation_at(Bytes code, std::size_t offset);

// The call that ends at this offset, if the bytes before it can be read as one.
std::optional<Operation> call_before(Bytes code, std::size_t offset);

}  // namespace rsvp::x86
