#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/address.h"

namespace rsvp {

// A range of executable memory in the target.
struct CodeMapping {
  enum class Kind : std::uint8_t {
    File,
    Anonymous,
    Kernel,  // put there by the kernel, without a file: [vdso], or a library in dyld's shared cache
  };

  Range<Address> range;
  Kind kind = Kind::Anonymous;
  std::uint64_t file_offset = 0;
  std::uint64_t inode = 0;
  std::string path;

  // Whether an address that lies in both means the same instruction.
  bool agrees_with(const CodeMapping& other) const {
    if (kind != other.kind) return false;
    return kind == Kind::Anonymous ||
           (inode == other.inode && range.begin - file_offset == other.range.begin - other.file_offset);
  }
  bool operator==(const CodeMapping&) const = default;
};

struct MemoryLayout {
  std::vector<CodeMapping> code;       // by address; empty if the process has gone
  std::vector<Address> writable_ends;  // sorted; no stack reaches past the first one above it
};

}  // namespace rsvp
