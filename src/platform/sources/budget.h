#pragma once

#include <cstddef>
#include <optional>

namespace rsvp {

// The descriptors and locked memory of a whole session. Every source plans within this one, and on Linux
// perf_plan.h shares it out among them.
struct Budget {
  unsigned cpus = 1;                        // that are online
  std::size_t descriptors = 0;              // all that rsvp may have open
  std::optional<std::size_t> locked_bytes;  // none for root
  std::size_t page_bytes = 4096;            // a ring has at least one, and one more for its control fields
};

// All that this rsvp may have.
Budget own_budget();

}  // namespace rsvp
