#include "symbols/elf/go/go_table.h"

#include <ranges>

#include "platform/cpu.h"
#include "symbols/elf/dynamic_segment.h"

namespace rsvp {
namespace {

constexpr std::uint32_t kGo118Magic = 0xfffffff0;
constexpr std::uint32_t kGo120Magic = 0xfffffff1;
constexpr std::uint32_t kGoBuildIdNote = 4;
constexpr std::uint64_t kTextInModuleData = 22 * sizeof(std::uint64_t);
constexpr std::uint8_t kTopFrameFlag = 1;
constexpr std::uint8_t kWritesStackPointerFlag = 2;

// The runtime's pcHeader. Its offsets count from its own start.
struct GoHeader {
  std::uint32_t magic;
  std::uint16_t padding;
  std::uint8_t instruction_size;
  std::uint8_t pointer_size;
  std::uint64_t function_count;
  std::uint64_t file_count;
  std::uint64_t text_start;
  std::uint64_t names;
  std::uint64_t unit_files;
  std::uint64_t file_names;
  std::uint64_t value_tables;
  std::uint64_t functions;
};

struct GoIndexRow {
  std::uint32_t start;
  std::uint32_t record;
};

bool is_go_header(const GoHeader& header, std::size_t available) {
  return (header.magic == kGo118Magic || header.magic == kGo120Magic) && header.padding == 0 &&
         header.instruction_size == kInstructionAlignment && header.pointer_size == sizeof(std::uint64_t) &&
         header.names >= sizeof header && header.names < header.functions && header.functions < available &&
         header.function_count < (available - header.functions) / sizeof(GoIndexRow);
}

}  // namespace

struct GoTable::Function {
  // The start of the runtime's _func. There follow a start line (from Go 1.20 on), an id byte, and the flags.
  struct Record {
    std::uint32_t start;
    std::uint32_t name;
    std::uint32_t argument_bytes;
    std::uint32_t defer_return;
    std::uint32_t stack_table;
    std::uint32_t file_table;
    std::uint32_t line_table;
    std::uint32_t data_table_count;
    std::uint32_t first_unit_file;
  };

  Record record;
  std::uint8_t flags;
  CodeRange code;
};

GoTable::GoTable(const ElfFile& elf) {
  for (const std::string_view name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    const ElfSection* section = elf.section(name);
    if (section != nullptr && adopt(elf, section->range().begin)) return;
  }
  // The system's linker merges the table into another section.
  if (!elf.note("Go", kGoBuildIdNote).empty() || elf.section(".go.buildinfo") != nullptr)
    search_segments(elf);
}

void GoTable::search_segments(const ElfFile& elf) {
  for (const Elf64_Phdr& segment : elf.segments() | std::views::reverse) {
    if (segment.p_type != PT_LOAD) continue;
    const Bytes bytes = elf.bytes_of(segment);
    static constexpr std::array<char, 7> kPattern{'\xff', '\xff', '\xff', 0, 0, kInstructionAlignment, 8};
    constexpr std::string_view kAfterVersion{kPattern.data(), kPattern.size()};
    for (std::size_t at = 0; (at = as_text(bytes).find(kAfterVersion, at + 1)) != std::string_view::npos;) {
      if (adopt(elf, {segment.p_vaddr + at - 1})) return;
    }
  }
}

bool GoTable::adopt(const ElfFile& elf, ModuleAddress address) {
  const Bytes table = elf.bytes_at(address);
  const auto header = value_at<GoHeader>(table, 0);
  if (!is_go_header(header, table.size())) return false;

  text_start_ = pointer_at(elf, address + offsetof(GoHeader, text_start));
  // From Go 1.26 on, only the module's record says where the code starts.
  if (const ElfSection* module = elf.section(".go.module"); module != nullptr && text_start_.value == 0) {
    text_start_ = pointer_at(elf, module->range().begin + kTextInModuleData);
  }
  if (text_start_.value == 0 || !elf.is_code(text_start_)) return false;

  function_count_ = header.function_count;
  flags_offset_ = sizeof(Function::Record) + (header.magic == kGo120Magic ? sizeof(std::int32_t) : 0) + 1;
  names_ = slice(table, header.names);
  unit_files_ = slice(table, header.unit_files);
  file_names_ = slice(table, header.file_names);
  value_tables_ = slice(table, header.value_tables);
  functions_ = slice(table, header.functions);
  return true;
}

std::optional<GoTable::Function> GoTable::function_at(ModuleAddress address) const {
  const auto row = [&](std::uint64_t index) {
    return value_at<GoIndexRow>(functions_, index * sizeof(GoIndexRow));
  };
  // One more row marks the end of the last function.
  const std::uint64_t after = count_leading(
      function_count_ + 1, [&](auto index) { return text_start_ + row(index).start <= address; });
  if (after == 0 || after > function_count_) return std::nullopt;
  const GoIndexRow found = row(after - 1);
  return Function{.record = value_at<Function::Record>(functions_, found.record),
                  .flags = value_at<std::uint8_t>(functions_, found.record + flags_offset_),
                  .code = {text_start_ + found.start, text_start_ + row(after).start}};
}

// A table is a run of pairs: a zig-zag change of the value, and the length of code for which it then holds.
std::optional<std::int32_t> GoTable::look_up(std::uint32_t table, std::uint64_t offset_in_function) const {
  if (table == 0) return std::nullopt;
  ByteReader reader(value_tables_, table);
  std::uint32_t value = UINT32_MAX;
  for (std::uint64_t end = 0; end <= offset_in_function; end += reader.uleb128() * kInstructionAlignment) {
    const auto change = static_cast<std::uint32_t>(reader.uleb128());
    if (reader.failed() || (change == 0 && end != 0)) return std::nullopt;
    value += (change & 1U) != 0 ? ~(change >> 1U) : change >> 1U;
  }
  if (value > INT32_MAX) return std::nullopt;
  return static_cast<std::int32_t>(value);
}

std::optional<GoPlace> GoTable::place_of(ModuleAddress address) const {
  const auto function = function_at(address);
  if (!function) return std::nullopt;
  return GoPlace{.code = function->code,
                 .function = string_at(names_, function->record.name),
                 .starts_stack = (function->flags & kTopFrameFlag) != 0,
                 .switches_stack = (function->flags & kWritesStackPointerFlag) != 0,
                 .bytes_pushed = look_up(function->record.stack_table, address - function->code.begin)};
}

GoLine GoTable::line_at(ModuleAddress address) const {
  const auto function = function_at(address);
  if (!function) return {};
  const auto file = look_up(function->record.file_table, address - function->code.begin);
  const auto line = look_up(function->record.line_table, address - function->code.begin);
  if (!file || !line) return {};
  const std::uint64_t slot = function->record.first_unit_file + static_cast<std::uint64_t>(*file);
  const auto name = value_at<std::uint32_t>(unit_files_, slot * sizeof(std::uint32_t));
  return {string_at(file_names_, name), static_cast<std::uint32_t>(*line)};
}

}  // namespace rsvp
