#pragma once

#include <cstdint>
#include <optional>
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
  std::uint64_t device = 0;  // only for telling files apart: stat() may give another

  // Whether an address that lies in both means the same instruction.
  bool agrees_with(const CodeMapping& other) const {
    if (kind != other.kind) return false;
    return kind == Kind::Anonymous ||
           (inode == other.inode && range.begin - file_offset == other.range.begin - other.file_offset);
  }
  bool operator==(const CodeMapping&) const = default;
};

// What is known of executable memory that is not mapped from a binary. A program may have copied its own code
// there, at the same addresses, to get huge pages.
struct CodeCopy {
  std::optional<CodeMapping> binary;  // any part of the binary that is still mapped, if the code is a copy
  std::uint64_t load_bias = 0;
  Range<Address> outside_binaries;  // otherwise a range around the code where no such copy can be, or none
};

struct MemoryLayout {
  std::vector<CodeMapping> code;       // by address; empty if the process has gone
  std::vector<Address> writable_ends;  // sorted; no stack reaches past the first one above it
  // By address, on Linux: writable, and neither shared nor of a file. Reading it allocates nothing.
  std::vector<Range<Address>> private_memory;
};

}  // namespace rsvp
