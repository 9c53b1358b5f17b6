#include "symbols/function_exits.h"

#include <algorithm>
#include <set>

#include "symbols/call_frames.h"
#include "symbols/frame_program.h"
#include "symbols/x86_decoder.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kMaxDecodedBytes = 1U << 20U;
constexpr std::size_t kMaxFunctionParts = 8;

struct FlowStep {
  Instruction::Kind kind = Instruction::Kind::Plain;
  CodeRange code;
  std::optional<ModuleAddress> target;  // of a direct jump or call
};

// Empty unless instructions fill the range exactly.
std::vector<FlowStep> flow_of(const ElfFile& elf, CodeRange range) {
  const Bytes bytes = slice(elf.bytes_at(range.begin), 0, range.size());
  if (range.size() > kMaxDecodedBytes || bytes.size() != range.size()) return {};
  X86Decoder decoder;
  std::vector<FlowStep> steps;
  for (ModuleAddress address = range.begin; address < range.end; address = steps.back().code.end) {
    const X86Decoder::Step step = decoder.decode(slice(bytes, address - range.begin), address);
    if (step.kind == Instruction::Kind::Undecoded) return {};
    steps.push_back({step.kind, {address, address + step.size}, step.target});
  }
  return steps;
}

// A tail call needs the return address on top of the stack.
bool is_inside_frame(CallFrames& frames, ModuleAddress address) {
  const auto entry = frames.entry_at(address);
  const auto rule = entry ? run_frame_program(*entry, address) : std::nullopt;
  return rule && rule->kind == UnwindRule::Kind::Offsets &&
         (rule->base != kStackPointer || rule->offset != sizeof(std::uint64_t));
}

bool ends_a_call(const ElfFile& elf, CallFrames& frames, ModuleAddress address) {
  const auto entry = frames.entry_at(address);
  if (!entry || address <= entry->code.begin) return false;
  const std::vector<FlowStep> steps = flow_of(elf, {entry->code.begin, address});
  return !steps.empty() && steps.back().kind == Instruction::Kind::Call;
}

}  // namespace

std::optional<FunctionExits> exits_of(const ElfFile& elf, CodeRange function) {
  CallFrames frames(elf);
  FunctionExits exits;
  std::vector<CodeRange> parts{function};
  std::set<ModuleAddress> starts;
  std::vector<ModuleAddress> targets;
  const auto is_own = [&](ModuleAddress address) {
    return std::ranges::any_of(parts, [&](const CodeRange& part) { return part.contains(address); });
  };
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::vector<FlowStep> steps = flow_of(elf, parts[index]);
    if (steps.empty() || parts.size() > kMaxFunctionParts) return std::nullopt;
    for (const FlowStep& step : steps) {
      starts.insert(step.code.begin);
      if (step.kind == Instruction::Kind::Return) exits.returns.push_back(step.code.begin);
      if (step.kind != Instruction::Kind::Jump) continue;
      if (step.target && is_own(*step.target)) {
        targets.push_back(*step.target);
      } else if (!is_inside_frame(frames, step.code.begin)) {
        exits.tail_jumps.push_back(step.code.begin);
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

bool is_return_site(const ElfFile& elf, ModuleAddress address) {
  CallFrames frames(elf);
  return ends_a_call(elf, frames, address);
}

std::vector<ModuleAddress> return_sites_of(const ElfFile& elf, ModuleAddress function, std::size_t at_most) {
  constexpr char kDirectCall = '\xe8';
  constexpr std::size_t kDirectCallBytes = 5;
  CallFrames frames(elf);
  std::vector<ModuleAddress> sites;
  for (const Elf64_Phdr& segment : elf.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const Bytes code = elf.bytes_of(segment);
    for (std::size_t at = as_text(code).find(kDirectCall);
         at != std::string_view::npos && sites.size() < at_most;
         at = as_text(code).find(kDirectCall, at + 1)) {
      const ModuleAddress after{segment.p_vaddr + at + kDirectCallBytes};
      const std::int64_t distance = value_at<std::int32_t>(code, at + 1);
      if (after + static_cast<std::uint64_t>(distance) == function && ends_a_call(elf, frames, after))
        sites.push_back(after);
    }
  }
  return sites;
}

}  // namespace rsvp
