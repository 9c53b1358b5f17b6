#pragma once

#include <set>

#include "symbols/byte_reader.h"
#include "symbols/range_index.h"

namespace rsvp {

// How control reaches the instructions of some hand-written code, which tells its labels from its functions.
class CodeEntrances {
 public:
  CodeEntrances(Bytes code, ModuleAddress start);

  bool is_called(ModuleAddress address) const { return called_.contains(address); }
  // Whether the code before the address runs or jumps into it.
  bool is_reached_from_before(ModuleAddress address) const { return !unreached_.contains(address); }

 private:
  std::set<ModuleAddress> called_;
  std::set<ModuleAddress> unreached_;
};

}  // namespace rsvp
