#include "symbols/unwind_table.h"

#include "symbols/call_frames.h"
#include "symbols/frame_program.h"
#include "symbols/go_table.h"
#include "symbols/x86_code.h"

namespace rsvp {
namespace {

constexpr std::int32_t kWordBytes = 8;

UnwindRule return_address_under(std::int32_t bytes_pushed) {
  return {.kind = UnwindRule::Kind::Offsets, .base = kStackPointer, .offset = bytes_pushed + kWordBytes};
}

std::optional<UnwindRule> go_rule(const GoPlace& place) {
  if (place.starts_stack) return UnwindRule{.kind = UnwindRule::Kind::Entry};
  if (place.switches_stack) return UnwindRule{.kind = UnwindRule::Kind::Unknown};
  if (!place.bytes_pushed || *place.bytes_pushed > INT32_MAX - kWordBytes) return std::nullopt;

  // Go saves only the frame pointer, and only in a function that has a frame.
  static_assert(kCalleeSaved[0] == kFramePointer);
  UnwindRule rule = return_address_under(*place.bytes_pushed);
  rule.saved.fill(UnwindRule::kLost);
  rule.saved[0] = *place.bytes_pushed > 0 ? std::int16_t{-2 * kWordBytes} : UnwindRule::kUnchanged;
  return rule;
}

}  // namespace

struct UnwindTable::Sources {
  explicit Sources(MappedFile binary) : elf(std::move(binary)) {}

  std::optional<UnwindRule> described_rule(ModuleAddress address) {
    // Go's own table comes first: its .debug_frame does not say where a stack starts or is switched.
    if (const auto place = go.place_of(address)) {
      if (const auto rule = go_rule(*place)) return rule;
    }
    const auto entry = frames.entry_at(address);
    return entry ? run_frame_program(*entry, address) : std::nullopt;
  }

  bool is_startup_code(ModuleAddress address) {
    const ModuleAddress start = elf.entry_point();
    return start.value != 0 && address >= start && address - start < startup_code_size(elf.bytes_at(start)) &&
           !frames.covers_any(start, address);
  }

  ElfFile elf;
  CallFrames frames{elf};
  GoTable go{elf};
};

UnwindTable::UnwindTable(MappedFile binary) : sources_(std::make_unique<Sources>(std::move(binary))) {}

UnwindTable::~UnwindTable() = default;

std::string UnwindTable::build_id() const {
  return sources_->elf.build_id();
}

std::optional<ModuleAddress> UnwindTable::address_of_mapping(std::uint64_t file_offset,
                                                             std::uint64_t size) const {
  return sources_->elf.address_of_mapping(file_offset, size);
}

UnwindRule UnwindTable::rule_at(ModuleAddress address, bool is_caller) {
  const ElfFile& elf = sources_->elf;
  // No call precedes this return address, so whatever describes `address` is about another function.
  if (is_caller && is_context_trampoline(elf.bytes_at(address + 1))) return {.kind = UnwindRule::Kind::Entry};
  if (const auto rule = sources_->described_rule(address)) return *rule;
  if (sources_->is_startup_code(address)) return {.kind = UnwindRule::Kind::Entry};
  if (is_caller) return {};
  if (const auto place = plt_place_of(elf, address)) return return_address_under(place->bytes_pushed);
  if (const auto pushed = bytes_pushed_outside_frame(elf.bytes_at(address)))
    return return_address_under(*pushed);
  return {};
}

std::optional<EhFrameEntry> UnwindTable::eh_frame_entry(ModuleAddress address) {
  const auto entry = sources_->frames.eh_frame_entry_at(address);
  if (!entry) return std::nullopt;
  const FrameSection& section = sources_->frames.eh_frame();
  return EhFrameEntry{.section = section.bytes(),
                      .section_address = section.address(),
                      .offset = entry->offset,
                      .code = entry->code};
}

}  // namespace rsvp
