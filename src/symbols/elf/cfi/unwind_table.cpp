#include "symbols/unwind/unwind_table.h"

#include <algorithm>
#include <array>

#include "symbols/elf/cfi/cfi_program.h"
#include "symbols/elf/cfi/cfi_tables.h"
#include "symbols/elf/dwarf/debug_files.h"
#include "symbols/elf/elf_cpu.h"
#include "symbols/elf/go/go_table.h"
#include "symbols/elf/go/stack_switches.h"
#include "symbols/unwind/code_rules.h"

namespace rsvp {
namespace {

// For a function that writes the stack pointer. Most run something on the thread's system stack, and leave
// the frame pointer on the goroutine's.
UnwindRule rule_in_go_switch(const ElfFile& elf, const GoPlace& place, ModuleAddress address,
                             bool is_caller) {
  using enum UnwindRule::Kind;
  // The goroutine is left for good, and may already be running on another thread.
  if (is_caller && place.function == "runtime.mcall") return {.kind = Entry};
  // After these, the frame pointer may lead to a stack that has been moved or given up.
  constexpr std::array kUnsafe{"runtime.mcall", "runtime.morestack", "runtime.gogo", "gogo", "runtime.clone"};
  if (kHasLinkRegister || !place.bytes_pushed || std::ranges::count(kUnsafe, place.function) > 0)
    return {.kind = Unknown};
  if (!is_caller) {
    // Before the switch and after the return, the instructions ahead show the frame.
    const UnwindRule ahead = rule_from_code(slice(elf.bytes_at(place.code.begin), 0, place.code.size()),
                                            address - place.code.begin);
    if (ahead.kind == Offsets && ahead.base == kStackPointer) return ahead;
    if (ahead.kind != FramePointer && ahead.saved[0] == UnwindRule::kUnchanged && *place.bytes_pushed > 0)
      return {.kind = Unknown};
  }
  return {.kind = *place.bytes_pushed > 0 ? OtherStack : OtherStackWithoutFrame};
}

std::optional<UnwindRule> go_rule(const ElfFile& elf, const GoPlace& place, ModuleAddress address,
                                  bool is_caller) {
  if (place.starts_stack) return UnwindRule{.kind = UnwindRule::Kind::Entry};
  if (place.switches_stack) return rule_in_go_switch(elf, place, address, is_caller);
  if (!place.bytes_pushed || *place.bytes_pushed > INT32_MAX - kBytesPushedByCall) return std::nullopt;
  return rule_in_go_frame(*place.bytes_pushed);
}

// Some assembly has an entry that says nothing of the registers that it pushes, as glibc's __mpn_addmul_1
// does.
std::optional<UnwindRule> rule_in_undescribed_frame(const ElfFile& elf, const Fde& entry,
                                                    ModuleAddress next) {
  if (kHasLinkRegister || as_text(entry.instructions).find_first_not_of('\0') != std::string_view::npos)
    return std::nullopt;
  const UnwindRule rule =
      rule_from_code(slice(elf.bytes_at(entry.code.begin), 0, entry.code.size()), next - entry.code.begin);
  const bool has_frame =
      rule.is_inferred && (rule.base != kStackPointer || rule.offset != kBytesPushedByCall);
  return has_frame ? std::optional(rule) : std::nullopt;
}

}  // namespace

struct UnwindTable::Sources {
  explicit Sources(MappedFile binary) : elf(std::move(binary)) {}

  std::optional<UnwindRule> described_rule(ModuleAddress address, bool is_caller) {
    // Go's own table comes first: its .debug_frame does not say where a stack starts or is switched.
    if (const auto place = go.place_of(address)) {
      if (const auto rule = go_rule(elf, *place, address, is_caller)) return rule;
    }
    const auto entry = frames.entry_at(address);
    const auto row = entry ? run_cfi_program(*entry, address) : std::nullopt;
    if (!row) return std::nullopt;
    UnwindRule rule = reduce_row(*row);
    if (rule.kind == UnwindRule::Kind::Offsets) {
      if (const auto inferred = rule_in_undescribed_frame(elf, *entry, address + (is_caller ? 1 : 0)))
        return inferred;
    }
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
  GoStackSwitches go_switches{elf, go};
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

void UnwindTable::set_origin(const std::string& path, const FileTree& tree) {
  sources_->frames.set_debug_file_finder([&elf = sources_->elf, path, tree]() -> std::optional<ElfFile> {
    std::vector<Warning> warnings;  // dropped: naming reports the same ones
    auto found = DebugFiles(tree, path, warnings).find_separate(elf);
    return found ? std::optional(std::move(found->elf)) : std::nullopt;
  });
}

// The first source that answers wins: code known to have wrong unwind data, Go's table, CFI, and start-up
// code. Failing those, the instructions are inspected.
UnwindRule UnwindTable::rule_at(ModuleAddress address, bool is_caller) {
  const ElfFile& elf = sources_->elf;
  if (const auto rule = rule_despite_unwind_data(elf, address, is_caller)) return *rule;
  if (const auto rule = sources_->described_rule(address, is_caller)) return *rule;
  if (sources_->is_startup_code(address)) return {.kind = UnwindRule::Kind::Entry};
  return rule_without_unwind_data(elf, address, is_caller);
}

std::optional<EhFrameEntry> UnwindTable::eh_frame_entry(ModuleAddress address) {
  const auto entry = sources_->frames.entry_at(address);
  const auto row = entry ? run_cfi_program(*entry, address) : std::nullopt;
  if (!row) return std::nullopt;
  return EhFrameEntry{entry->code, *row};
}

bool UnwindTable::may_return_to(ModuleAddress address) const {
  const ElfFile& elf = sources_->elf;
  const Elf64_Phdr* segment = elf.loaded_segment_at(address - 1);
  return segment == nullptr || may_follow_call(elf.bytes_of(*segment), address.value - segment->p_vaddr) ||
         rule_despite_unwind_data(elf, address - 1, true);
}

std::optional<ModuleAddress> UnwindTable::return_address_of_switch(ModuleAddress in_switch,
                                                                   ModuleAddress in_callee,
                                                                   ModuleAddress return_to_outer) {
  return sources_->go_switches.return_address(in_switch, in_callee, return_to_outer);
}

}  // namespace rsvp
