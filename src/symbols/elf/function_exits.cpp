// The members of ElfBinary that find, by disassembly, where calls end.

#include <algorithm>
#include <set>

#include "symbols/disasm/decoder.h"
#include "symbols/elf/cfi/cfi_program.h"
#include "symbols/elf/cfi/cfi_tables.h"
#include "symbols/elf/elf_binary.h"
#include "symbols/elf/elf_cpu.h"
#include "symbols/elf/real_functions.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kMaxDecodedBytes = 1U << 20U;
constexpr std::size_t kMaxFunctionParts = 8;

struct FlowStep {
  Instruction::Kind kind = Instruction::Kind::Plain;
  CodeRange code;
  std::optional<ModuleAddress> target;  // of a direct jump or call
  bool always_jumps = false;
};

// Empty unless instructions fill the range exactly.
std::vector<FlowStep> flow_of(const ElfFile& elf, CodeRange range) {
  const Bytes bytes = slice(elf.bytes_at(range.begin), 0, range.size());
  if (range.size() > kMaxDecodedBytes || bytes.size() != range.size()) return {};
  Decoder decoder;
  std::vector<FlowStep> steps;
  for (ModuleAddress address = range.begin; address < range.end; address = steps.back().code.end) {
    const Decoder::Step step = decoder.decode(slice(bytes, address - range.begin), address);
    // Where instructions have one size, an unknown one hides no other, and all branches are known.
    if (step.kind == Instruction::Kind::Undecoded && kInstructionAlignment == 1) return {};
    steps.push_back({step.kind,
                     {address, address + step.size},
                     step.target,
                     step.mnemonic.ends_with("jmp") || step.mnemonic == "b"});
  }
  return steps;
}

// A tail call needs the stack as the function found it.
bool is_inside_frame(CfiTables& frames, ModuleAddress address) {
  const auto entry = frames.entry_at(address);
  const auto row = entry ? run_cfi_program(*entry, address) : std::nullopt;
  if (!row) return false;
  const UnwindRule rule = reduce_row(*row);
  return rule.kind == UnwindRule::Kind::Offsets &&
         (rule.base != kStackPointer || rule.offset != kBytesPushedByCall);
}

bool ends_a_call(const ElfFile& elf, CfiTables& frames, ModuleAddress address) {
  const auto entry = frames.entry_at(address);
  if (!entry || address <= entry->code.begin) return false;
  const std::vector<FlowStep> steps = flow_of(elf, {entry->code.begin, address});
  return !steps.empty() && steps.back().kind == Instruction::Kind::Call;
}

}  // namespace

// Decodes the function from start to end, and classifies each jump:
//
//   into a known part                  a branch
//   elsewhere, with no frame set up    a possible tail call (also where CFI gives no plain rule)
//   elsewhere, inside a frame, direct  a cold part: the target's unwind entry is decoded too
//   inside a frame, indirect           taken for a switch, and ignored
//
// Probes are placed at these addresses, so code that does not decode consistently gives no result.
std::optional<FunctionExits> ElfBinary::exits(CodeRange function) const {
  CfiTables frames(elf_);
  FunctionExits exits;
  std::vector<CodeRange>& parts = exits.parts = {function};
  std::set<ModuleAddress> starts;
  std::vector<ModuleAddress> targets;
  const auto is_own = [&](ModuleAddress address) {
    return std::ranges::any_of(parts, [&](const CodeRange& part) { return part.contains(address); });
  };
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::vector<FlowStep> steps = flow_of(elf_, parts[index]);
    if (steps.empty() || parts.size() > kMaxFunctionParts) return std::nullopt;
    for (const FlowStep& step : steps) {
      starts.insert(step.code.begin);
      if (step.kind == Instruction::Kind::Return) exits.returns.push_back(step.code.begin);
      if (step.kind != Instruction::Kind::Jump) continue;
      if (step.target && is_own(*step.target)) {
        targets.push_back(*step.target);
      } else if (!is_inside_frame(frames, step.code.begin)) {
        exits.tail_jumps.push_back(step.code.begin);
        if (step.target) exits.tail_targets.push_back(*step.target);
        if (step.target && step.always_jumps)
          exits.sure_tail_calls.emplace_back(step.code.begin, *step.target);
      } else if (step.target) {
        const auto cold_part = frames.entry_at(*step.target);
        if (!cold_part) return std::nullopt;
        parts.push_back(cold_part->code);
        targets.push_back(*step.target);
      }
    }
  }
  // A jump into the middle of an instruction means that data was taken for code.
  if (!std::ranges::all_of(targets, [&](ModuleAddress target) { return starts.contains(target); }))
    return std::nullopt;
  exits.loops_to_entry = std::ranges::count(targets, function.begin) > 0;
  return exits;
}

// x86-64 emulates direct jumps and pushes of a register, and arm64 all branches.
bool ElfBinary::is_emulated(ModuleAddress address) const {
  Decoder decoder;
  const Decoder::Step step = decoder.decode(elf_.bytes_at(address), address);
  if (kHasLinkRegister) return step.kind == Instruction::Kind::Jump || step.kind == Instruction::Kind::Return;
  return (step.kind == Instruction::Kind::Jump && step.target) ||
         (step.mnemonic.starts_with("push") && step.size <= 2);
}

ModuleAddress ElfBinary::cheapest_entry(CodeRange function) const {
  const auto only_sets_flags = [](std::string_view mnemonic) {
    return mnemonic == "endbr64" || mnemonic == "bti" || mnemonic == "test" || mnemonic == "cmp" ||
           mnemonic == "testq" || mnemonic == "cmpq";
  };
  Decoder decoder;
  ModuleAddress place = function.begin;
  for (Decoder::Step step; function.contains(place); place = place + step.size) {
    step = decoder.decode(elf_.bytes_at(place), place);
    if (!only_sets_flags(step.mnemonic)) break;
  }
  if (place == function.begin || !is_emulated(place)) return function.begin;
  const std::vector<FlowStep> steps = flow_of(elf_, function);
  const auto jumps_there = [&](const FlowStep& step) {
    return step.target > function.begin && step.target <= place;
  };
  return steps.empty() || std::ranges::any_of(steps, jumps_there) ? function.begin : place;
}

std::string ElfBinary::symbol_of_stub(ModuleAddress stub) const {
  const auto place = plt_place_of(elf_, stub);
  if (!place || !place->got_slot) return {};
  return std::string(RealFunctions(elf_, {}).symbol_for_slot(*place->got_slot));
}

bool ElfBinary::follows_call(ModuleAddress address) const {
  CfiTables frames(elf_);
  return ends_a_call(elf_, frames, address);
}

std::vector<ModuleAddress> ElfBinary::return_sites(ModuleAddress function, std::size_t at_most) const {
  CfiTables frames(elf_);
  std::vector<ModuleAddress> sites;
  for (const Elf64_Phdr& segment : elf_.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    for_each_direct_call(
        elf_.bytes_of(segment), {segment.p_vaddr}, [&](ModuleAddress after, ModuleAddress callee) {
          if (callee == function && sites.size() < at_most && ends_a_call(elf_, frames, after))
            sites.push_back(after);
        });
  }
  return sites;
}

}  // namespace rsvp
