#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "symbols/elf/elf_file.h"
#include "symbols/unwind/unwind_rule.h"

// What differs between CPUs in an ELF binary and in Linux's runtime code. Each CPU's folder defines it.
namespace rsvp {

struct ElfCpu {
  std::uint16_t machine = EM_NONE;
  // Types of relocation.
  std::uint32_t relative = 0;
  std::uint32_t chosen_at_startup = 0;
  std::uint32_t global_data = 0;
  std::uint32_t jump_slot = 0;
};
extern const ElfCpu kElfCpu;

// For the few places where unwind data misleads. For a caller, `address` is the return address less one.
std::optional<UnwindRule> rule_despite_unwind_data(const ElfFile& elf, ModuleAddress address, bool is_caller);

UnwindRule rule_without_unwind_data(const ElfFile& elf, ModuleAddress address, bool is_caller);

UnwindRule rule_in_go_frame(std::int32_t bytes_pushed);

// Whether a rule may become OffsetsWithFrameRecord, judging by its function's code up to where it applies.
bool keeps_frame_record(Bytes code_so_far, const UnwindRule& rule);

// For an innermost frame, where unwind data may be a few instructions early or late.
void correct_saved_places(Bytes code_ahead, UnwindRule& rule);

// At most how many bytes at a binary's entry point are start-up code.
std::size_t startup_code_size(Bytes code);

// Visits everything that looks like a direct call, with its return address and its callee.
using VisitCall = std::function<void(ModuleAddress, ModuleAddress)>;
void for_each_direct_call(Bytes code, ModuleAddress start, const VisitCall& visit);

struct PltPlace {
  ModuleAddress stub;
  std::size_t stub_size = 0;
  std::optional<ModuleAddress> got_slot;  // that the stub jumps through
  std::int32_t bytes_pushed = 0;          // since the call
};

// Empty unless the address is in a procedure linkage table.
std::optional<PltPlace> plt_place_of(const ElfFile& elf, ModuleAddress address);

}  // namespace rsvp
