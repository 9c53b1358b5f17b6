#pragma once

#include <cstddef>
#include <unordered_set>

#include "analysis/history/snapshot.h"

// Ended processes and threads are joined by name, so that their number does not grow with the run. A pool has
// the id of its first member, and the figures and samples of all. The threads that are `in_use`, and their
// processes, stay as they are.
namespace rsvp {

// Pools the ended processes but for the root and the `limit` that ended last. Past half that many names, the
// others share the pool "[other processes]".
void pool_ended_processes(Snapshot& state, const std::unordered_set<ThreadId>& in_use, std::size_t limit);

// Drops ended threads that no sample or wait refers to, and pools those of a pool of processes. If more than
// `limit` remain only for folded samples or waits, those created during the run are pooled too. A pool of
// threads belongs to one entry of the snapshot's processes.
void forget_ended_threads(Snapshot& state, const std::unordered_set<ThreadId>& in_use, std::size_t limit);

}  // namespace rsvp
