#pragma once

#include <array>
#include <cstddef>
#include <map>

#include "platform/process/process.h"
#include "symbols/jit/jit_names.h"

namespace rsvp {

// The JVM lists its code only at exit or on request, and by then other code may have taken a sampled address.
// So this remembers the bytes at each address that has no name yet, and keeps later listings from naming the
// samples there once those bytes have gone.
class UnlistedCode {
 public:
  void note(const Process& process, ModuleAddress address);
  // Does a bounded part of the work, and nothing if it has been called lately.
  void check(const Process& process, Timestamp now, JitNames& names);

 private:
  using Instructions = std::array<std::byte, 16>;

  std::map<ModuleAddress, Instructions> seen_;
  ModuleAddress next_;
  Timestamp due_at_;
};

}  // namespace rsvp
