#pragma once

#include <vector>

#include "analysis/frames/length_histogram.h"
#include "analysis/history/snapshot.h"
#include "analysis/transactions/transaction_statistics.h"

namespace rsvp {

// Only the request's own process counts. The stack is none if it has too few samples.
// `idle_in` is where its thread waited for it, which may be none.
MainStack main_stack_of(const Snapshot& state, const Episode& request, const PathQuestion& span,
                        StackId idle_in);

// The requests that one of the program's functions was seen to handle.
struct Handler {
  FunctionId function;
  LengthHistogram lengths;
  std::uint64_t inferred = 0;  // of those, for which it may have been other work

  Duration time() const { return lengths.mean_of_longest(1) * static_cast<std::int64_t>(lengths.count()); }
};

// The most time first. Requests that were too brief to be sampled are in none.
std::vector<Handler> handlers_of(const Snapshot& snapshot, const TransactionKind& kind);

}  // namespace rsvp
