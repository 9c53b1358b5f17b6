#pragma once

#include <string_view>
#include <vector>

#include "platform/sources/heap_sources.h"
#include "symbols/binary_file.h"

namespace rsvp {

// What a binary has to do with the heap, by its symbols.
struct BinaryAllocator {
  struct Site {
    ModuleAddress address;
    AllocatorCall call = AllocatorCall::Return;
    bool is_emulated = false;
  };

  // The entries and return instructions of its allocator. Empty if it has none.
  std::vector<Site> sites;
  bool has_unknown_returns = false;  // of a function that therefore has no sites

  // An allocator that it calls by other names than malloc's. Probes see that, and the preloaded sampler does
  // not.
  std::string_view called_directly;
  // One that neither sees: it hands out parts of large blocks or mappings.
  std::string_view hidden;
};

inline constexpr std::string_view kPythonAllocator = "Python's allocator for small objects";

// `code` is any address in its code.
BinaryAllocator find_allocator(const BinaryFile& binary, ModuleAddress code);

}  // namespace rsvp
