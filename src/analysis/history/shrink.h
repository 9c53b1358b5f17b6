#pragma once

#include <cstddef>

#include "analysis/history/snapshot.h"

// Garbage collection of stacks, which with pools.h keeps a long run's memory flat. Neither changes a
// function's own samples.
namespace rsvp {

// A table with only kTrimmedStack and kNoStack. As the first row, [trimmed] can become the parent of any
// other.
StackTable new_stack_table();

// A copying collector for the stack table, which otherwise only grows. It copies the stacks that are in use
// into a new table, and renumbers every StackId in `state`. `move_others` must do so for episodes and for ids
// outside the snapshot: an id that is missed would come to mean another stack.
//
// Recent samples, waits, threads and episodes keep their stacks whole. Folded stacks follow, the heaviest
// first. Once they have added `folded_row_limit` rows, those that are not in the new table keep only a leaf:
//
//   main > run > draw     9,000 samples   ->   main > run > draw
//   main > load > parse       2 samples   ->   [trimmed] > parse
//   main > old > code        unused       ->   dropped
StackTable rebuild_stacks(Snapshot& state, std::size_t folded_row_limit,
                          const std::function<void(const StackMove&)>& move_others);

}  // namespace rsvp
