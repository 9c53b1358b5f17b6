#include "symbols/unwind/unwind_table.h"

#include "symbols/elf/cfi/cfi_program.h"
#include "symbols/elf/cfi/cfi_tables.h"
#include "symbols/elf/elf_cpu.h"
#include "symbols/elf/go/go_table.h"

namespace rsvp {
namespace {

std::optional<UnwindRule> go_rule(const GoPlace& place) {
  if (place.starts_stack) return UnwindRule{.kind = UnwindRule::Kind::Entry};
  if (place.switches_stack) return UnwindRule{.kind = UnwindRule::Kind::Unknown};
  if (!place.bytes_pushed || *place.bytes_pushed > INT32_MAX - kBytesPushedByCall) return std::nullopt;
  return rule_in_go_frame(*place.bytes_pushed);
}

}  // namespace

struct UnwindTable::Sources {
  explicit Sources(MappedFile binary) : elf(std::move(binary)) {}

  std::optional<UnwindRule> described_rule(ModuleAddress address, bool is_caller) {
    // Go's own table comes first: its .debug_frame does not say where a stack starts or is switched.
    if (const auto place = go.place_of(address)) {
      if (const auto rule = go_rule(*place)) return rule;
    }
    const auto entry = frames.entry_at(address);
    const auto row = entry ? run_cfi_program(*entry, address) : std::nullopt;
    if (!row) return std::nullopt;
    UnwindRule rule = reduce_row(*row);
    if (is_caller && rule.kind == UnwindRule::Kind::Offsets &&
        keeps_frame_record(slice(elf.bytes_at(entry->code.begin), 0, address - entry->code.begin), rule))
      rule.kind = UnwindRule::Kind::OffsetsWithFrameRecord;
    if (kHasLinkRegister && !is_caller && rule.kind == UnwindRule::Kind::Offsets)
      correct_saved_places(elf.bytes_at(address), rule);
    return rule;
  }

  bool is_startup_code(ModuleAddress address) {
    const ModuleAddress start = elf.entry_point();
    return start.value != 0 && address >= start && address - start < startup_code_size(elf.bytes_at(start)) &&
           !frames.covers_any(start, address);
  }

  ElfFile elf;
  CfiTables frames{elf};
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

// The first source that answers wins: code known to have wrong unwind data, Go's table, CFI, and start-up
// code. Failing those, a caller gets the frame-pointer rule. An innermost frame may be in a prologue or a
// stub, so its instructions are inspected.
UnwindRule UnwindTable::rule_at(ModuleAddress address, bool is_caller) {
  const ElfFile& elf = sources_->elf;
  if (const auto rule = rule_despite_unwind_data(elf, address, is_caller)) return *rule;
  if (const auto rule = sources_->described_rule(address, is_caller)) return *rule;
  if (sources_->is_startup_code(address)) return {.kind = UnwindRule::Kind::Entry};
  return is_caller ? UnwindRule{} : rule_without_unwind_data(elf, address);
}

std::optional<EhFrameEntry> UnwindTable::eh_frame_entry(ModuleAddress address) {
  const auto entry = sources_->frames.eh_frame_entry_at(address);
  const auto row = entry ? run_cfi_program(*entry, address) : std::nullopt;
  if (!row) return std::nullopt;
  return EhFrameEntry{entry->code, *row};
}

}  // namespace rsvp
