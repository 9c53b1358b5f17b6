#pragma once

#include <optional>
#include <vector>

#include "symbols/macho/macho_file.h"

namespace rsvp {

// Where functions begin and end. Mach-O symbols have no sizes, so each function reaches to the next.
class FunctionBounds {
 public:
  explicit FunctionBounds(const MachOFile& file);

  // For a binary that lists no starts and was stripped: its dSYM's symbols supply them.
  void add_symbols_of(const MachOFile& file);

  // A stub counts as a function. Empty if a function that nothing lists might begin in between.
  std::optional<CodeRange> at(ModuleAddress address) const;

 private:
  const MachOFile& file_;
  std::vector<ModuleAddress> starts_;  // sorted
};

}  // namespace rsvp
