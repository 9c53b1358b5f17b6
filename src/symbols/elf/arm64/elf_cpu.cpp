#include "symbols/elf/elf_cpu.h"

#include "symbols/unwind/arm64/encoding.h"
#include "symbols/unwind/code_rules.h"

namespace rsvp {
namespace {

using arm64::Branch;
using arm64::kInstructionBytes;
using arm64::Word;

constexpr std::uint32_t kSystemCall = 0xd4000001;     // svc #0
constexpr std::uint32_t kLoadSigreturn = 0xd2801168;  // mov x8, #139
constexpr std::uint32_t kLoadClone = 0xd2801b88;      // mov x8, #220
constexpr std::uint32_t kLoadClone3 = 0xd2803668;     // mov x8, #435
constexpr std::uint32_t kCompareResult = 0xf100001f;  // cmp x0, #0
constexpr std::uint32_t kPushForLinker = 0xa9bf7bf0;  // stp x16, x30, [sp, #-16]!
constexpr std::uint32_t kJumpThroughX17 = 0xd61f0220;

// A signal frame is a siginfo_t, and a ucontext_t whose registers follow the fault address.
constexpr std::int32_t kRegistersInSignalFrame = 128 + 176 + 8;
constexpr std::size_t kMaxStartupBytes = 128;
constexpr std::size_t kMaxBytesToPrologue = 4096;
constexpr std::size_t kMaxBytesToStore = 256;
constexpr std::size_t kMaxStubBytes = 32;

Word word_near(const ElfFile& elf, ModuleAddress address, int instructions) {
  return Word::at(elf.bytes_at(address + static_cast<std::uint64_t>(instructions) * kInstructionBytes), 0);
}

// The vDSO's trampoline has no unwind data, or only for a frame record that lacks the interrupted address.
bool is_signal_trampoline(const ElfFile& elf, ModuleAddress address) {
  return word_near(elf, address, 0).is(kLoadSigreturn) && word_near(elf, address, 1).is(kSystemCall);
}

// Where glibc makes a makecontext function return to: mov x0, x19; cbnz x0, setcontext; b exit.
bool is_context_trampoline(const ElfFile& elf, ModuleAddress address) {
  return word_near(elf, address, 0).is_landing_pad() && word_near(elf, address, 1).is(0xaa1303e0) &&
         word_near(elf, address, 2).is(0xb5000000, 0xff00001f) &&
         word_near(elf, address, 3).is(0x14000000, 0x7c000000);
}

// Until glibc's clone has tested its result, the unwind data is wrong for the new thread.
bool is_after_clone(const ElfFile& elf, ModuleAddress address) {
  const int test = word_near(elf, address, 0).is(kCompareResult) ? 0 : -1;
  const Word number = word_near(elf, address, test - 2);
  return (number.is(kLoadClone) || number.is(kLoadClone3)) &&
         word_near(elf, address, test - 1).is(kSystemCall) &&
         word_near(elf, address, test).is(kCompareResult);
}

// A register that has yet to be stored in its place still holds the caller's value.
void note_store_to_come(std::optional<Register> stored, std::int64_t place, UnwindRule& rule) {
  if (place >= 0) return;
  if (stored == X30 && rule.return_address == place) rule.return_address = UnwindRule::kWhereCallLeftIt;
  for (std::size_t i = 0; i < kCalleeSaved.size(); ++i) {
    if (stored == kCalleeSaved[i] && rule.saved[i] == place) rule.saved[i] = UnwindRule::kUnchanged;
  }
}

}  // namespace

const ElfCpu kElfCpu{.machine = EM_AARCH64,
                     .relative = R_AARCH64_RELATIVE,
                     .chosen_at_startup = R_AARCH64_IRELATIVE,
                     .global_data = R_AARCH64_GLOB_DAT,
                     .jump_slot = R_AARCH64_JUMP_SLOT};

std::optional<UnwindRule> rule_despite_unwind_data(const ElfFile& elf, ModuleAddress address,
                                                   bool is_caller) {
  const ModuleAddress next = is_caller ? address + 1 : address;
  if (is_signal_trampoline(elf, next) || (!is_caller && is_signal_trampoline(elf, next - kInstructionBytes)))
    return UnwindRule{.kind = UnwindRule::Kind::SavedContext, .offset = kRegistersInSignalFrame};
  // The unwind data marks _start as outermost only from its second instruction on.
  const bool starts_program =
      !is_caller && address == elf.entry_point() && word_near(elf, address, 0).is_landing_pad();
  if (starts_program || is_context_trampoline(elf, next)) return UnwindRule{.kind = UnwindRule::Kind::Entry};
  if (!is_caller && is_after_clone(elf, address)) return UnwindRule{.kind = UnwindRule::Kind::AfterClone};
  return std::nullopt;
}

UnwindRule rule_without_unwind_data(const ElfFile& elf, ModuleAddress address, bool is_caller) {
  const Elf64_Phdr* segment = elf.loaded_segment_at(address);
  if (is_caller || segment == nullptr) return {};
  if (const auto place = plt_place_of(elf, address))
    return {.kind = UnwindRule::Kind::Offsets, .offset = place->bytes_pushed};
  return rule_from_code(elf.bytes_of(*segment), address.value - segment->p_vaddr);
}

// Go keeps the return address at a frame's bottom, and the frame pointer below it, outside the stack copy.
UnwindRule rule_in_go_frame(std::int32_t bytes_pushed) {
  UnwindRule rule{.kind = UnwindRule::Kind::Offsets, .offset = bytes_pushed};
  if (bytes_pushed > 0) rule.return_address = -bytes_pushed;
  rule.saved.fill(UnwindRule::kLost);
  return rule;
}

// gcc counts from the stack pointer even where it keeps a frame pointer, so this reads the prologue.
bool keeps_frame_record(Bytes code_so_far, const UnwindRule& rule) {
  if (rule.base != Sp || rule.saved[0] >= 0 || rule.return_address != rule.saved[0] + 8) return false;
  for (std::size_t at = 0; at < std::min(code_so_far.size(), kMaxBytesToPrologue); at += kInstructionBytes) {
    const Word word = Word::at(code_so_far, at);
    const auto added = arm64::constant_added_by(word);
    if (added && word.destination() == X29 && word.source() == Sp)
      return *added == 0 || *added == std::int64_t{rule.offset} + rule.saved[0];
  }
  return false;
}

// clang's unwind data shows the return address as saved after its pop, and registers before their store.
void correct_saved_places(Bytes code_ahead, UnwindRule& rule) {
  if (rule.base != Sp) return;
  if (rule.return_address < 0 && std::int64_t{rule.offset} + rule.return_address < 0)
    rule.return_address = UnwindRule::kWhereCallLeftIt;
  for (std::size_t at = 0; at < kMaxBytesToStore; at += kInstructionBytes) {
    const Word word = Word::at(code_ahead, at);
    if (word.is_trap() || arm64::branch_of(word)) return;
    const auto transfer = arm64::transfer_of(word);
    if (!transfer) {
      if (arm64::constant_added_by(word) ? word.destination() == Sp : arm64::register_changed_by(word) == Sp)
        return;
    } else if (word.source() == Sp) {
      if (transfer->base_change != 0) return;
      if (transfer->loads || !transfer->moves_whole_registers) continue;
      note_store_to_come(transfer->first, transfer->distance - rule.offset, rule);
      note_store_to_come(transfer->second, transfer->distance - rule.offset + 8, rule);
    }
  }
}

// It ends with a jump or a trap, or where a function begins. If it returns, it is a library's first function.
std::size_t startup_code_size(Bytes code) {
  for (std::size_t at = 0; at < kMaxStartupBytes; at += kInstructionBytes) {
    const Word word = Word::at(code, at);
    const auto transfer = arm64::transfer_of(word);
    if (word.is_trap() || (transfer && !transfer->loads && transfer->second == X30)) return at;
    const auto branch = arm64::branch_of(word);
    if (branch && branch->kind == Branch::Kind::Conditional) return 0;
    if (branch && branch->kind == Branch::Kind::Return) return 0;
    if (branch && branch->kind == Branch::Kind::Jump) return at + kInstructionBytes;
  }
  return kMaxStartupBytes;
}

void for_each_direct_call(Bytes code, ModuleAddress start, const VisitCall& visit) {
  for (std::size_t at = 0; at < code.size(); at += kInstructionBytes) {
    const auto branch = arm64::branch_of(Word::at(code, at));
    if (branch && branch->kind == Branch::Kind::Call && branch->distance)
      visit(start + at + kInstructionBytes, start + at + static_cast<std::uint64_t>(*branch->distance));
  }
}

// Stubs differ in size, with bti and authentication. Each is adrp x16; ldr x17; ...; br x17, then padding.
std::optional<PltPlace> plt_place_of(const ElfFile& elf, ModuleAddress address) {
  const ElfSection* section = elf.code_section_at(address);
  if (section == nullptr || (section->name != ".plt" && section->name != ".iplt")) return std::nullopt;
  const auto word_at = [&](std::size_t offset) { return Word::at(section->bytes, offset); };
  const auto is_padding = [&](std::size_t offset) { return word_at(offset).is(0xd503201f); };
  const auto starts_stub = [&](std::size_t offset) {
    const std::size_t before = offset - kInstructionBytes;
    return offset == 0 ||
           (!is_padding(offset) && (is_padding(before) || word_at(before).is(kJumpThroughX17)));
  };
  const std::size_t offset = (address - section->range().begin) / kInstructionBytes * kInstructionBytes;
  std::size_t begin = offset;
  while (!starts_stub(begin) && offset - begin < kMaxStubBytes) begin -= kInstructionBytes;

  PltPlace place{.stub = section->range().begin + begin};
  std::size_t at = begin;
  do {
    const Word word = word_at(at);
    if (word.is(kPushForLinker) && at < offset) place.bytes_pushed = 16;
    const auto load = arm64::transfer_of(word_at(at + kInstructionBytes));
    if (word.is(0x90000010, 0x9f00001f) && load && load->first == X17) {  // adrp x16
      const std::int64_t pages = word.signed_field(5, 19) * 4 + word.field(29, 2);
      const ModuleAddress page{(section->range().begin.value + at) & ~std::uint64_t{0xfff}};
      place.got_slot = page + static_cast<std::uint64_t>(pages * 0x1000 + load->distance);
    }
    at += kInstructionBytes;
  } while (at < section->bytes.size() && at - begin < kMaxStubBytes && !starts_stub(at));
  place.stub_size = at - begin;
  return place;
}

}  // namespace rsvp
