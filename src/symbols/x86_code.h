#pragma once

#include <cstdint>
#include <optional>

#include "symbols/elf_file.h"

// Everything that depends on the bytes of x86-64 instructions.
namespace rsvp {

// In a prologue or epilogue the frame pointer is the caller's. If the instruction that `code` starts with
// is part of one: the bytes that are on the stack above the return address.
std::optional<std::int32_t> bytes_pushed_outside_frame(Bytes code);

// Whether this is where glibc makes a makecontext function return to.
bool is_context_trampoline(Bytes code);

// At most how many bytes at a binary's entry point are start-up code.
std::size_t startup_code_size(Bytes code);

// The length of the VEX or EVEX instruction that `code` starts with, or 0 if it starts with neither. It
// follows from the encoding alone, so a listing stays in step past instructions that Capstone does not know.
std::size_t vector_instruction_size(Bytes code);

struct PltPlace {
  ModuleAddress stub;
  std::size_t stub_size = 0;
  std::optional<ModuleAddress> got_slot;  // that the stub jumps through
  std::int32_t bytes_pushed = 0;          // above the return address
};

// Empty unless the address is in a procedure linkage table.
std::optional<PltPlace> plt_place_of(const ElfFile& elf, ModuleAddress address);

}  // namespace rsvp
