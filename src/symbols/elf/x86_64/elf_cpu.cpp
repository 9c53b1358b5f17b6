#include "symbols/elf/elf_cpu.h"

#include <array>

#include "symbols/unwind/x86_64/encoding.h"
#include "symbols/unwind/x86_64/frame_inference.h"

namespace rsvp {
namespace {

using namespace std::string_view_literals;

constexpr auto kEndbr64 = "\xf3\x0f\x1e\xfa"sv;
constexpr auto kPrologue = "\x55\x48\x89\xe5"sv;
constexpr auto kSystemCall = "\x0f\x05"sv;
constexpr auto kClearFramePointer = "\x31\xed"sv;
// mov $SYS_rt_sigreturn,%rax or %eax; syscall
constexpr std::array kSignalReturns{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv, "\xb8\x0f\0\0\0\x0f\x05"sv};
constexpr auto kJumpThroughSlot = "\xff\x25"sv;
constexpr auto kPushFromSlot = "\xff\x35"sv;
constexpr auto kLoadAddressToRdi = "\x48\x8d\x3d"sv;

constexpr std::size_t kMaxStartupBytes = 128;
constexpr std::size_t kMaxThreadStartBytes = 40;
constexpr std::int32_t kPushBytes = 8;
constexpr UnwindRule kSignalFrameRule{.kind = UnwindRule::Kind::SavedContext, .offset = 40};  // uc_mcontext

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

// clone has no unwind data after its system call, where the two threads part ways. In glibc and in musl:
//
//   syscall | test the result, branch, and perhaps ret | xor %ebp,%ebp, and call the thread's function
//             both threads                               the new thread alone
std::optional<UnwindRule::Kind> kind_in_clone(Bytes code, std::size_t offset) {
  const std::size_t first = offset - std::min(offset, kMaxThreadStartBytes);
  const std::size_t found = as_text(slice(code, first, offset - first)).rfind(kSystemCall);
  if (found == std::string_view::npos) return std::nullopt;
  std::size_t at = first + found + kSystemCall.size();
  const auto pass = [&](x86::Operation::Kind kind) {
    const x86::Operation next = x86::operation_at(code, at);
    if (next.kind == kind) at += next.size;
    return next.kind == kind;
  };
  if (!pass(x86::Operation::Kind::Other) || !pass(x86::Operation::Kind::Branch)) return std::nullopt;
  pass(x86::Operation::Kind::Branch);
  const std::size_t parting = at;
  pass(x86::Operation::Kind::Return);
  if (!as_text(slice(code, at)).starts_with(kClearFramePointer)) return std::nullopt;
  if (offset < parting) return UnwindRule::Kind::AfterClone;
  if (offset < at) return std::nullopt;
  while (pass(x86::Operation::Kind::Clobber) || pass(x86::Operation::Kind::Pop) ||
         pass(x86::Operation::Kind::Add)) {
  }
  return pass(x86::Operation::Kind::IndirectCall) && offset <= at ? std::optional(UnwindRule::Kind::Entry)
                                                                  : std::nullopt;
}

bool is_signal_return(Bytes code) {
  return std::ranges::any_of(kSignalReturns, [&](auto start) { return as_text(code).starts_with(start); });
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
  if (is_caller && is_signal_return(elf.bytes_at(address + 1))) return kSignalFrameRule;
  return std::nullopt;
}

UnwindRule rule_without_unwind_data(const ElfFile& elf, ModuleAddress address, bool is_caller) {
  const Elf64_Phdr* segment = elf.loaded_segment_at(address);
  if (segment == nullptr) return {};
  if (const auto place = plt_place_of(elf, address)) return return_address_under(place->bytes_pushed);
  const Bytes code = elf.bytes_of(*segment);
  const std::size_t offset = address.value - segment->p_vaddr + (is_caller ? 1 : 0);
  for (const std::string_view start : kSignalReturns) {
    for (const std::size_t into : {std::size_t{0}, start.size() - kSystemCall.size(), start.size()}) {
      if (!is_caller && as_text(slice(code, offset - into)).starts_with(start)) return kSignalFrameRule;
    }
  }
  if (const auto kind = kind_in_clone(code, offset)) return {.kind = *kind, .offset = kPushBytes};
  if (const auto rule = x86::rule_from_return(code, offset, is_caller)) return *rule;
  return x86::rule_from_prologue(code, offset, is_caller)
      .value_or(UnwindRule{.kind = UnwindRule::Kind::UnprovenFramePointer});
}

UnwindRule rule_in_go_frame(std::int32_t bytes_pushed) {
  // Go saves only the frame pointer, and only in a function that has a frame.
  UnwindRule rule = return_address_under(bytes_pushed);
  if (bytes_pushed > 0) rule.kind = UnwindRule::Kind::OffsetsWithFrameRecord;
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
