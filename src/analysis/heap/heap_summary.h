#pragma once

#include <optional>

#include "analysis/heap/allocation_sites.h"

namespace rsvp {

// A block that is freed as soon as this could have been on the stack, or been reused.
inline constexpr Duration kShortLife = std::chrono::milliseconds(1);

// Of the time for which the history has every block.
struct HeapChurn {
  double share_of_blocks = 0;
  double blocks_per_second = 0;
  AllocationSite site;  // that makes most of them
  double share_of_site = 0;
};

// Nothing unless frees are seen, and some blocks were short-lived.
std::optional<HeapChurn> heap_churn(const Snapshot& snapshot);

// Of all blocks that are held at the end. The variance allows for code that has no sample.
BlockSums live_sums(const HeapHistory& heap);

// By all threads, over the frames that the history holds.
AllocatedInSpans allocated_in_frames(const Snapshot& snapshot);

}  // namespace rsvp
