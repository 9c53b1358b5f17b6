#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>

#include "symbols/elf/dwarf/dwarf_entries.h"

namespace rsvp {

struct SourcePlace {
  std::string file;  // normalised, and absolute unless the build mapped its directory to a relative one
  std::uint32_t line = 0;

  bool operator==(const SourcePlace&) const = default;
};

// One unit's line table. For a split unit it is the skeleton's.
class LineTable {
 public:
  // It changes `section`, the unit's .debug_line, so it must come before any other use of these lines.
  LineTable(Dwarf_Die unit, std::span<std::byte> section);

  SourcePlace place_of(ModuleAddress address);

  // A file by its number in an entry's attribute.
  std::string file_number(std::uint64_t number);

 private:
  const std::string& full_path(const char* path);
  std::string normalised(const char* path) const;

  Dwarf_Die unit_;
  std::string directory_;
  std::unordered_map<const char*, std::string> full_paths_;  // by libdw's own copy
};

}  // namespace rsvp
