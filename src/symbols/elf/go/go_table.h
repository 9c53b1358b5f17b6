#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "symbols/elf/elf_file.h"

namespace rsvp {

// What Go's runtime knows about one instruction.
struct GoPlace {
  CodeRange code;  // of the whole function
  std::string_view function;
  bool starts_stack = false;
  bool switches_stack = false;
  std::optional<std::int32_t> bytes_pushed;  // above the return address
};

struct GoLine {
  std::string_view file;
  std::uint32_t line = 0;
};

// The function table (pclntab) that Go 1.18 and later keep even when stripped. Empty in other binaries.
class GoTable {
 public:
  explicit GoTable(const ElfFile& elf);

  ModuleAddress text_start() const { return text_start_; }
  std::optional<GoPlace> place_of(ModuleAddress address) const;
  GoLine line_at(ModuleAddress address) const;

 private:
  struct Function;
  bool adopt(const ElfFile& elf, ModuleAddress address);
  void search_segments(const ElfFile& elf);
  std::optional<Function> function_at(ModuleAddress address) const;
  std::optional<std::int32_t> look_up(std::uint32_t table, std::uint64_t offset_in_function) const;

  ModuleAddress text_start_;
  std::uint64_t function_count_ = 0;
  std::size_t flags_offset_ = 0;
  Bytes names_;
  Bytes unit_files_;
  Bytes file_names_;
  Bytes value_tables_;
  Bytes functions_;
};

}  // namespace rsvp
