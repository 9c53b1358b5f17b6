#pragma once

#include <vector>

#include "analysis/history/snapshot.h"

namespace rsvp {

// The line of the program that an allocation counts for: the innermost on its stack that is neither in the
// standard library nor in a wrapper such as xmalloc.
struct AllocationSite {
  LocationId location;
  std::uint32_t level = 0;  // of the functions that are inlined there

  auto operator<=>(const AllocationSite&) const = default;
};

// Works each row of the stack table out once.
class AllocationSites {
 public:
  explicit AllocationSites(const Snapshot& snapshot) : snapshot_(snapshot), known_(snapshot.stacks.size()) {}

  AllocationSite of(StackId stack);

 private:
  const Snapshot& snapshot_;
  std::vector<AllocationSite> known_;
};

inline const SourceFrame& frame_of(const Snapshot& snapshot, AllocationSite site) {
  return snapshot[site.location].frames[site.level];
}

// The functions that lead to the site on this stack, the innermost first.
std::vector<FunctionId> callers_of(const Snapshot& snapshot, StackId stack, AllocationSite site);

}  // namespace rsvp
