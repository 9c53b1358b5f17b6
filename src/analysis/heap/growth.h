#pragma once

#include <vector>

#include "analysis/heap/allocation_sites.h"
#include "analysis/profile/query.h"

namespace rsvp {

// A site whose live bytes keep rising.
struct HeapGrowth {
  AllocationSite site;
  StackId stack;  // the one that holds most
  double live_bytes = 0;
  double bytes_per_second = 0;
  Duration span{};         // for which it has been rising, as far as is known
  double freed_share = 0;  // of the bytes that it allocated in that time
};

// The fastest first, of the threads and processes that the query chooses.
std::vector<HeapGrowth> heap_growth(const Snapshot& snapshot, const Query& query);

}  // namespace rsvp
