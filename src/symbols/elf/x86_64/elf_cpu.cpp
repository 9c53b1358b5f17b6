#include "symbols/elf/elf_cpu.h"

#include <array>

#include "symbols/unwind/code_rules.h"

namespace rsvp {
namespace {

using namespace std::string_view_literals;

constexpr auto kEndbr64 = "\xf3\x0f\x1e\xfa"sv;
constexpr auto kPrologue = "\x55\x48\x89\xe5"sv;
constexpr auto kTestRax = "\x48\x85\xc0"sv;
constexpr auto kReturnThenThreadStart = "\xc3\x31\xed"sv;  // ret; xor %ebp,%ebp
constexpr auto kJumpThroughSlot = "\xff\x25"sv;
constexpr auto kPushFromSlot = "\xff\x35"sv;
constexpr auto kLoadAddressToRdi = "\x48\x8d\x3d"sv;

constexpr std::size_t kMaxStartupBytes = 128;
constexpr std::int32_t kPushBytes = 8;

struct PltInstruction {
  std::string_view start;
  std::size_t size = 0;
  bool pushes = false;
};

constexpr std::array kPltInstructions{
    PltInstruction{kEndbr64, 4},
    PltInstruction{"\xf2"sv, 1},  // the bnd prefix
    PltInstruction{kJumpThroughSlot, 6},
    PltInstruction{"\x41\xbb"sv, 6},  // mov $index,%r11d
    PltInstruction{kPushFromSlot, 6, true},
    PltInstruction{"\x68"sv, 5, true},      // push $index
    PltInstruction{"\x41\x53"sv, 2, true},  // push %r11
};

std::size_t plt_stub_size(const ElfSection& section) {
  if (section.header.sh_entsize == 8 || section.header.sh_entsize == 16) return section.header.sh_entsize;
  // Stubs that are only a jump and padding are half the usual size.
  const std::string_view code = as_text(section.bytes);
  return code.starts_with(kJumpThroughSlot) && code.size() > 6 && code[6] != '\x68' ? 8 : 16;
}

// glibc's clone has no unwind data after its system call, where the two threads part ways.
bool is_after_clone(Bytes code) {
  std::string_view text = as_text(code);
  if (text.starts_with(kTestRax)) text.remove_prefix(kTestRax.size());
  const auto is_short_branch = [](char opcode) {
    return (static_cast<unsigned char>(opcode) & 0xf0U) == 0x70U;
  };
  for (int branches = 0; branches < 2 && text.size() > 2 && is_short_branch(text[0]); ++branches)
    text.remove_prefix(2);
  return text.starts_with(kReturnThenThreadStart);
}

// Whether this is where glibc makes a makecontext function return to.
bool is_context_trampoline(Bytes code) {
  std::string_view text = as_text(code);
  if (text.starts_with(kEndbr64)) text.remove_prefix(kEndbr64.size());
  // mov %rbx,%rsp alone also frees a variable-length array, so match the load and test of uc_link as well.
  return text.starts_with("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"sv) ||
         text.starts_with("\x48\x89\xdc\x5f\x48\x85\xff"sv);
}

UnwindRule return_address_under(std::int32_t bytes_pushed) {
  return {.kind = UnwindRule::Kind::Offsets, .offset = bytes_pushed + kPushBytes};
}

}  // namespace

const ElfCpu kElfCpu{.machine = EM_X86_64,
                     .relative = R_X86_64_RELATIVE,
                     .chosen_at_startup = R_X86_64_IRELATIVE,
                     .global_data = R_X86_64_GLOB_DAT,
                     .jump_slot = R_X86_64_JUMP_SLOT};

std::optional<UnwindRule> rule_despite_unwind_data(const ElfFile& elf, ModuleAddress address,
                                                   bool is_caller) {
  // No call precedes this return address, so whatever describes `address` is about another function.
  if (is_caller && is_context_trampoline(elf.bytes_at(address + 1)))
    return UnwindRule{.kind = UnwindRule::Kind::Entry};
  return std::nullopt;
}

UnwindRule rule_without_unwind_data(const ElfFile& elf, ModuleAddress address) {
  if (const auto place = plt_place_of(elf, address)) return return_address_under(place->bytes_pushed);
  const Bytes code = elf.bytes_at(address);
  const UnwindRule rule = rule_from_code(code, 0);
  if (rule.kind == UnwindRule::Kind::FramePointer && is_after_clone(code))
    return {.kind = UnwindRule::Kind::AfterClone, .offset = kPushBytes};
  return rule;
}

UnwindRule rule_in_go_frame(std::int32_t bytes_pushed) {
  // Go saves only the frame pointer, and only in a function that has a frame.
  UnwindRule rule = return_address_under(bytes_pushed);
  rule.saved.fill(UnwindRule::kLost);
  rule.saved[0] = bytes_pushed > 0 ? UnwindRule::Place{-2 * kPushBytes} : UnwindRule::kUnchanged;
  return rule;
}

// A step by the frame pointer gives the caller's exact stack pointer, so no rule needs to be marked.
bool keeps_frame_record(Bytes /*code_so_far*/, const UnwindRule& /*rule*/) {
  return false;
}

void correct_saved_places(Bytes /*code_ahead*/, UnwindRule& /*rule*/) {}

void for_each_direct_call(Bytes code, ModuleAddress start, const VisitCall& visit) {
  constexpr char kDirectCall = '\xe8';
  constexpr std::size_t kDirectCallBytes = 5;
  const std::string_view text = as_text(code);
  for (std::size_t at = text.find(kDirectCall); at != std::string_view::npos;
       at = text.find(kDirectCall, at + 1)) {
    const ModuleAddress after = start + at + kDirectCallBytes;
    const std::int64_t distance = value_at<std::int32_t>(code, at + 1);
    visit(after, after + static_cast<std::uint64_t>(distance));
  }
}

std::size_t startup_code_size(Bytes code) {
  const std::string_view text = as_text(slice(code, 0, kMaxStartupBytes));
  // Older linkers give a library an entry point too: its first function, gcc's deregister_tm_clones.
  if (text.starts_with(kLoadAddressToRdi)) return 0;
  return std::min(text.size(), text.find(kPrologue, kEndbr64.size() + 1));
}

std::optional<PltPlace> plt_place_of(const ElfFile& elf, ModuleAddress address) {
  const ElfSection* section = elf.code_section_at(address);
  if (section == nullptr || !(section->name.starts_with(".plt") || section->name == ".iplt")) {
    return std::nullopt;
  }
  const std::size_t stub_size = plt_stub_size(*section);
  const std::size_t offset_in_stub = (address - section->range().begin) % stub_size;
  PltPlace place{.stub = address - offset_in_stub, .stub_size = stub_size};
  const Bytes stub = slice(section->bytes, place.stub - section->range().begin, stub_size);

  // The stub that calls the dynamic linker is entered with a relocation's index already pushed.
  if (as_text(stub).starts_with(kPushFromSlot)) place.bytes_pushed = kPushBytes;
  for (std::size_t offset = 0; offset < stub.size();) {
    const auto known = std::ranges::find_if(kPltInstructions, [&](const PltInstruction& instruction) {
      return as_text(stub).substr(offset).starts_with(instruction.start);
    });
    if (known == kPltInstructions.end()) break;
    offset += known->size;
    if (known->pushes && offset <= offset_in_stub) place.bytes_pushed += kPushBytes;
    if (known->start == kJumpThroughSlot && !place.got_slot) {
      const std::int64_t distance = value_at<std::int32_t>(stub, offset - sizeof(std::int32_t));
      place.got_slot = place.stub + offset + static_cast<std::uint64_t>(distance);
    }
  }
  return place;
}

}  // namespace rsvp
