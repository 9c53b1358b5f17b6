#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "symbols/range_index.h"

namespace rsvp {

// A moment that is known only to lie between two others, or to be one of them.
struct TimeBounds {
  Timestamp earliest;
  Timestamp latest;
};

struct JitLines {
  // It holds from its offset in the code up to the next row's.
  struct Row {
    std::uint32_t offset = 0;
    std::uint32_t line = 0;
    std::uint32_t file = 0;
  };

  std::vector<Row> rows;  // by offset
  std::vector<std::string> files;
};

// A JIT compiler's statement of what lies at some of the target's addresses from some time on.
struct JitListing {
  CodeRange code;
  TimeBounds time;
  std::string name;  // empty if the code was moved here, or if nothing is here any more
  JitLines lines;
  std::optional<ModuleAddress> moved_from;
};

using AddJitListing = std::function<void(JitListing)>;

inline constexpr std::size_t kMaxJitNameBytes = 1024;
// These files are read between rounds of samples, so one read must be short.
inline constexpr std::size_t kMaxJitBytesPerRead = std::size_t{1} << 20U;

}  // namespace rsvp
