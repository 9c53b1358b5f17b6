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

// One function's entry in .eh_frame or .debug_frame, with its row for the address that was asked for.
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

  // Says where the binary is, so that its separate debug file can be found if that is needed.
  void set_origin(const std::string& path, const FileTree& tree);

  // For a caller's frame, `address` is the return address less one.
  UnwindRule rule_at(ModuleAddress address, bool is_caller);

  std::optional<EhFrameEntry> eh_frame_entry(ModuleAddress address);

  // False if no function can return there, as no call precedes it.
  bool may_return_to(ModuleAddress address) const;

  // The return address of a frame whose rule is OtherStackWithoutFrame, from the frames on both sides of it.
  std::optional<ModuleAddress> return_address_of_switch(ModuleAddress in_switch, ModuleAddress in_callee,
                                                        ModuleAddress return_to_outer);

 private:
  struct Sources;
  std::unique_ptr<Sources> sources_;
};

}  // namespace rsvp
