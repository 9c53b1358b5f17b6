#pragma once

#include <vector>

#include "analysis/history/snapshot.h"

namespace rsvp {

// Leaves one weight for each key, the heaviest first.
void sum_weights(std::vector<StackWeight>& weights);

// A walk has a piece for each switch, often thousands. This weighs them, and joins them into a few dozen
// steps that still tile the span. `no_stack` is the placeholder for time without a stack.
std::vector<PathStep> steps_from(const Snapshot& state, std::vector<PathStep> pieces, StackId no_stack);

}  // namespace rsvp
