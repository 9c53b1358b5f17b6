#include "symbols/function_exits.h"

#include <capstone.h>

#include <algorithm>
#include <set>

#include "symbols/call_frames.h"
#include "symbols/frame_program.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kMaxDecodedBytes = 1U << 20U;
constexpr std::size_t kMaxFunctionParts = 8;

struct FlowStep {
  enum class Kind : std::uint8_t { Other, Call, Return, Jump };

  Kind kind = Kind::Other;
  CodeRange code;
  std::optional<ModuleAddress> target;  // of a direct jump
};

class FlowDecoder {
 public:
  FlowDecoder() {
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle_) != CS_ERR_OK) return;
    cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    instruction_ = cs_malloc(handle_);
  }
  FlowDecoder(const FlowDecoder&) = delete;
  FlowDecoder& operator=(const FlowDecoder&) = delete;
  ~FlowDecoder() {
    if (instruction_ != nullptr) cs_free(instruction_, 1);
    cs_close(&handle_);
  }

  // Empty unless instructions fill the range exactly.
  std::vector<FlowStep> decode(const ElfFile& elf, CodeRange range) {
    if (instruction_ == nullptr || range.size() > kMaxDecodedBytes) return {};
    const Bytes bytes = slice(elf.bytes_at(range.begin), 0, range.size());
    const auto* next = reinterpret_cast<const std::uint8_t*>(bytes.data());
    std::size_t left = bytes.size();
    std::uint64_t address = range.begin.value;
    std::vector<FlowStep> steps;
    while (left > 0 && cs_disasm_iter(handle_, &next, &left, &address, instruction_))
      steps.push_back(current());
    return address == range.end.value ? steps : std::vector<FlowStep>{};
  }

 private:
  FlowStep current() const {
    FlowStep step{.code = {{instruction_->address}, {instruction_->address + instruction_->size}}};
    if (cs_insn_group(handle_, instruction_, CS_GRP_CALL)) step.kind = FlowStep::Kind::Call;
    if (cs_insn_group(handle_, instruction_, CS_GRP_RET)) step.kind = FlowStep::Kind::Return;
    if (!cs_insn_group(handle_, instruction_, CS_GRP_JUMP)) return step;
    step.kind = FlowStep::Kind::Jump;
    const cs_x86& x86 = instruction_->detail->x86;
    if (x86.op_count == 1 && x86.operands[0].type == X86_OP_IMM)
      step.target = {static_cast<std::uint64_t>(x86.operands[0].imm)};
    return step;
  }

  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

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
  const std::vector<FlowStep> steps = FlowDecoder().decode(elf, {entry->code.begin, address});
  return !steps.empty() && steps.back().kind == FlowStep::Kind::Call;
}

}  // namespace

std::optional<FunctionExits> exits_of(const ElfFile& elf, CodeRange function) {
  CallFrames frames(elf);
  FlowDecoder decoder;
  FunctionExits exits;
  std::vector<CodeRange> parts{function};
  std::set<ModuleAddress> starts;
  std::vector<ModuleAddress> targets;
  const auto is_own = [&](ModuleAddress address) {
    return std::ranges::any_of(parts, [&](const CodeRange& part) { return part.contains(address); });
  };
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::vector<FlowStep> steps = decoder.decode(elf, parts[index]);
    if (steps.empty() || parts.size() > kMaxFunctionParts) return std::nullopt;
    for (const FlowStep& step : steps) {
      starts.insert(step.code.begin);
      if (step.kind == FlowStep::Kind::Return) exits.returns.push_back(step.code.begin);
      if (step.kind != FlowStep::Kind::Jump) continue;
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
