#pragma once

#include <string>

#include "analysis/heap/growth.h"
#include "analysis/heap/heap_summary.h"

// The heap in words, the same in the window and in reports.
namespace rsvp {

// "±4%", and never less than 1%. Empty in bursts, whose error is not that of sampling alone.
std::string margin_text(const HeapWatch& watch, double bytes, const BlockSums& sums);
// "12 MB (±4%) in about 63k blocks".
std::string sized_text(const HeapWatch& watch, std::uint64_t bytes, const BlockSums& sums);

// "remember_session holds 12 MB, growing by 200 KB/s, and none of it has been freed."
std::string growth_text(const Snapshot& snapshot, const HeapGrowth& growth);
// "server.c:41, called by handle_request < serve". Empty if neither is known.
std::string growth_place_text(const Snapshot& snapshot, const HeapGrowth& growth);

// The live bytes beside the resident size, and what the rest may be.
std::string held_text(const Snapshot& snapshot);
std::string allocated_text(const Snapshot& snapshot);
std::string churn_text(const Snapshot& snapshot, const HeapChurn& churn);
// "1.2 KB in 3.4 blocks", for each span on average.
std::string mean_allocation_text(const AllocatedInSpans& allocated);

// "3.1%", of the target's time.
std::string probe_cost_text(const HeapWatch& watch);
// "with the preloaded sampler", or "with probes, which took about 3.1% of the target's time".
std::string heap_method_text(const HeapWatch& watch);

}  // namespace rsvp
