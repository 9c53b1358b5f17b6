#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/address.h"
#include "platform/files/files.h"
#include "symbols/unwind/cfi_row.h"
#include "symbols/unwind/unwind_rule.h"

namespace rsvp {

// One function's entry in .eh_frame, with its row for the address that was asked for.
struct EhFrameEntry {
  Range<ModuleAddress> code;
  CfiRow row;
};

// What unwinding needs from one binary. It reads on demand, caches no rules, and belongs to one thread.
// A corrupt binary, or a file that is not a binary, yields frame-pointer rules.
class UnwindTable {
 public:
  explicit UnwindTable(MappedFile binary);
  ~UnwindTable();

  // Hexadecimal; empty if there is none.
  std::string build_id() const;

  // The address of the code at this offset in the file, where an executable mapping of it begins.
  std::optional<ModuleAddress> address_of_mapping(std::uint64_t file_offset, std::uint64_t size) const;

  // For a caller's frame, `address` is the return address less one.
  UnwindRule rule_at(ModuleAddress address, bool is_caller);

  std::optional<EhFrameEntry> eh_frame_entry(ModuleAddress address);

 private:
  struct Sources;
  std::unique_ptr<Sources> sources_;
};

}  // namespace rsvp
