#pragma once

#include <vector>

#include "analysis/history/snapshot.h"

namespace rsvp {

// One for each thread, stack, activity and kind, the heaviest first.
void sum_weights(std::vector<StackWeight>& weights);

// Gives a walk's pieces their weights, and joins them into a few dozen steps at most, which still tile the
// span. `no_stack` stands in where none was taken.
std::vector<PathStep> steps_from(const Snapshot& state, std::vector<PathStep> pieces, StackId no_stack);

}  // namespace rsvp
