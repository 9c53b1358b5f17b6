#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "symbols/elf/go/go_table.h"

namespace rsvp {

// Before Go 1.21, the functions that move to the system's stack have no frame, so the chain of frame pointers
// leaves out their caller:
//
//   outer -> [caller] -> runtime.systemstack -> callee
//
// This finds it among the calls of that function, on x86-64. `outer` may have called the caller directly, and
// the caller loads the callee's address shortly before it switches.
class GoStackSwitches {
 public:
  GoStackSwitches(const ElfFile& elf, const GoTable& table) : elf_(elf), table_(table) {}

  // Where the call of the function at `in_switch` returns to. Empty unless just one call fits.
  std::optional<ModuleAddress> return_address(ModuleAddress in_switch, ModuleAddress in_callee,
                                              ModuleAddress return_to_outer);

 private:
  struct Call {
    ModuleAddress function;  // the start of the one that makes it
    CodeRange lead_up;       // from there, or from that function's previous such call, to the return address
  };

  const std::vector<Call>& calls_of(ModuleAddress function);
  bool refers_to(CodeRange code, ModuleAddress function) const;

  const ElfFile& elf_;
  const GoTable& table_;
  std::map<ModuleAddress, std::vector<Call>> calls_;
  std::map<std::tuple<ModuleAddress, ModuleAddress, ModuleAddress>, std::optional<ModuleAddress>> answers_;
};

}  // namespace rsvp
