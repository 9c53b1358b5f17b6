#include "symbols/x86_code.h"

#include <array>

namespace rsvp {
namespace {

using namespace std::string_view_literals;

constexpr auto kEndbr64 = "\xf3\x0f\x1e\xfa"sv;
constexpr auto kPushRbp = "\x55"sv;
constexpr auto kMovRspToRbp = "\x48\x89\xe5"sv;
constexpr auto kMovRspToRbpOtherForm = "\x48\x8b\xec"sv;
constexpr auto kPrologue = "\x55\x48\x89\xe5"sv;
constexpr auto kRet = "\xc3"sv;
constexpr auto kTestRax = "\x48\x85\xc0"sv;
constexpr auto kRepRet = "\xf3\xc3"sv;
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

// glibc's clone has no unwind data after its system call, where it only tests the result and returns.
bool leads_to_return(std::string_view code) {
  if (code.starts_with(kTestRax)) code.remove_prefix(kTestRax.size());
  const auto is_short_branch = [](char opcode) {
    return (static_cast<unsigned char>(opcode) & 0xf0U) == 0x70U;
  };
  for (int branches = 0; branches < 2 && code.size() > 2 && is_short_branch(code[0]); ++branches)
    code.remove_prefix(2);
  return code.starts_with(kRet);
}

std::size_t plt_stub_size(const ElfSection& section) {
  if (section.header.sh_entsize == 8 || section.header.sh_entsize == 16) return section.header.sh_entsize;
  // Stubs that are only a jump and padding are half the usual size.
  const std::string_view code = as_text(section.bytes);
  return code.starts_with(kJumpThroughSlot) && code.size() > 6 && code[6] != '\x68' ? 8 : 16;
}

}  // namespace

std::optional<std::int32_t> bytes_pushed_outside_frame(Bytes code) {
  const std::string_view text = as_text(code);
  for (const std::string_view start : {kEndbr64, kPushRbp, kRet, kRepRet, kJumpThroughSlot}) {
    if (text.starts_with(start)) return 0;
  }
  if (text.starts_with(kMovRspToRbp) || text.starts_with(kMovRspToRbpOtherForm)) return kPushBytes;
  return leads_to_return(text) ? std::optional(0) : std::nullopt;
}

bool is_context_trampoline(Bytes code) {
  std::string_view text = as_text(code);
  if (text.starts_with(kEndbr64)) text.remove_prefix(kEndbr64.size());
  // mov %rbx,%rsp alone also frees a variable-length array, so match the load and test of uc_link as well.
  return text.starts_with("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"sv) ||
         text.starts_with("\x48\x89\xdc\x5f\x48\x85\xff"sv);
}

std::size_t startup_code_size(Bytes code) {
  const std::string_view text = as_text(slice(code, 0, kMaxStartupBytes));
  // Older linkers give a library an entry point too: its first function, gcc's deregister_tm_clones.
  if (text.starts_with(kLoadAddressToRdi)) return 0;
  return std::min(text.size(), text.find(kPrologue, kEndbr64.size() + 1));
}

std::size_t vector_instruction_size(Bytes code) {
  const auto byte = [&](std::size_t offset) -> unsigned { return value_at<std::uint8_t>(code, offset); };
  const std::size_t prefix_kind = "\xc5\xc4\x62"sv.find(static_cast<char>(byte(0)));
  if (prefix_kind == std::string_view::npos) return 0;
  std::size_t size = prefix_kind + 2;
  const unsigned map = prefix_kind == 0 ? 1 : byte(1) & 7U;
  const unsigned opcode = byte(size++);
  if (map != 1 || opcode != 0x77) {  // vzeroupper has no operands
    const unsigned mode = byte(size) >> 6U;
    unsigned base = byte(size++) & 7U;
    if (mode != 3 && base == 4) base = byte(size++) & 7U;
    if (mode == 1) size += 1;
    if (mode == 2 || (mode == 0 && base == 5)) size += 4;
  }
  constexpr auto kWithImmediate = "\x70\x71\x72\x73\xc2\xc4\xc5\xc6"sv;
  if (map == 3 || (map == 1 && kWithImmediate.find(static_cast<char>(opcode)) != std::string_view::npos))
    ++size;
  return size <= code.size() ? size : 0;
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
