#pragma once

#include <cstdint>
#include <string_view>

#include "base/time.h"

namespace rsvp {

// The start of the file name of the library that a launched program preloads.
inline constexpr std::string_view kHeapSamplerName = "librsvp-heap-";

// How allocations are seen. A launched program has the sampler, and probes for the processes that it is not
// in.
struct HeapWatch {
  bool has_sampler = false;
  bool has_probes = false;
  bool began_late = false;    // some process had blocks before it had probes
  bool is_in_bursts = false;  // the probes cost too much, and no longer see frees
  bool has_gaps = false;      // a process, an allocator or some calls were missed, and a warning says which
  Duration probe_cost{};      // what they have taken of the next
  Duration target_time{};
  std::uint64_t sampler_bytes = 0;  // the most that it adds to a process's resident size

  bool is_on() const { return has_sampler || has_probes; }
  bool knows_live_bytes() const { return has_sampler || (has_probes && !is_in_bursts); }
  bool is_complete() const { return is_on() && !began_late && !is_in_bursts && !has_gaps; }
  bool operator==(const HeapWatch&) const = default;
};

}  // namespace rsvp
