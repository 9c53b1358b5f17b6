#pragma once

#include <cstdint>

#include "base/flat_index.h"
#include "capture/unwind/code_lookup.h"
#include "platform/process/process.h"

namespace rsvp {

// Rules for JIT code where its frame pointer would leave out a caller: in a prologue, or because the compiler
// keeps none, as the JVM's does by default. They are inferred from the instructions in the target's memory.
// That code can be replaced unannounced, so a rule is dropped once the bytes at its address have changed.
class JitRules {
 public:
  explicit JitRules(const Process& process) : process_(process) {}

  // Null if there is none, or if it is out of date. `key` stands for the address.
  const CodeSite* find(std::uint64_t key, CodeAddress address);
  // Null if the frame pointer has to do.
  const CodeSite* infer(std::uint64_t key, CodeAddress address, Range<Address> mapping, LocationId location);

  void note_new_stack() { ++stacks_; }
  void clear() { sites_ = {}; }

 private:
  struct Site {
    CodeSite site;
    std::uint64_t first_bytes = 0;
    std::uint64_t checked_at = 0;  // in stacks
  };

  std::uint64_t bytes_at(CodeAddress address) const;

  const Process& process_;
  FlatIndex<Site> sites_;
  std::uint64_t stacks_ = 0;
};

}  // namespace rsvp
