#include "symbols/elf/dwarf/line_table.h"

#include <cstring>
#include <filesystem>

#include "symbols/byte_reader.h"

namespace rsvp {
namespace {

// The lines of functions that the linker discarded start at address zero, so those of a long one reach into
// real code, and libdw sorts them in among its lines. This moves them out of the way.
void move_discarded_lines(std::span<std::byte> table) {
  ByteReader header(table);
  std::uint64_t length = header.read<std::uint32_t>();
  if (length == UINT32_MAX) length = header.read<std::uint64_t>();
  const std::span<std::byte> program = slice(table, header.offset(), length);

  constexpr std::string_view kSetAddressToZero{"\0\x09\x02\0\0\0\0\0\0\0\0", 11};
  for (std::size_t at = 0; (at = as_text(program).find(kSetAddressToZero, at)) != std::string_view::npos;) {
    at += kSetAddressToZero.size();
    program[at - 1] = std::byte{0x7f};
  }
}

}  // namespace

LineTable::LineTable(Dwarf_Die unit, std::span<std::byte> section)
    : unit_(unit), directory_(text_attribute(unit, DW_AT_comp_dir)) {
  if (const auto offset = number_attribute(unit, DW_AT_stmt_list)) {
    move_discarded_lines(slice(section, *offset));
  }
}

SourcePlace LineTable::place_of(ModuleAddress address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit_, address.value);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) return {};
  return {full_path(dwarf_linesrc(row, nullptr, nullptr)), static_cast<std::uint32_t>(line)};
}

std::string LineTable::file_number(std::uint64_t number) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit_, &files, nullptr) != 0) return {};
  return full_path(dwarf_filesrc(files, number, nullptr, nullptr));
}

const std::string& LineTable::full_path(const char* path) {
  const auto [known, is_new] = full_paths_.try_emplace(path);
  if (is_new) known->second = normalised(path);
  return known->second;
}

std::string LineTable::normalised(const char* path) const {
  if (path == nullptr) return {};
  const std::string_view given(path, strnlen(path, kMaxNameBytes));
  if (given == "???") return {};  // libdw's file 0 before DWARF 5
  // libdw has put the unit's directory in front of some paths already.
  const std::filesystem::path start = given.starts_with(directory_ + '/') ? std::string() : directory_;
  return (start / given).lexically_normal().string();
}

}  // namespace rsvp
