#pragma once

#include <cstddef>
#include <unordered_set>

#include "analysis/history/snapshot.h"

// The two passes that keep a long run's memory flat. Neither changes any function's own samples.
namespace rsvp {

// A table with only the root [trimmed]. As the first row, it can become the parent of any other.
StackTable new_stack_table();
inline constexpr StackId kTrimmedStack{0};

// Drops ended threads that are not `in_use`, and that no sample or wait refers to. If more than `limit` are
// then left for the sake of folded ones alone, pools those that were born during the run by name.
void forget_ended_threads(Snapshot& state, std::unordered_set<ThreadId> in_use, std::size_t limit);

// Moves the stacks still in use into a new table, and renumbers them throughout `state`. Once the folded
// stacks have added `folded_row_limit` rows, the lighter ones keep only their leaf, under [trimmed].
// `move_others` renumbers those in episodes and outside the snapshot.
StackTable rebuild_stacks(Snapshot& state, std::size_t folded_row_limit,
                          const std::function<void(const StackMove&)>& move_others);

}  // namespace rsvp
