#pragma once

#include "analysis/comparison/comparison.h"

namespace rsvp {

// What to ask of the pinned snapshot, so that its profile is of the same kind as that of `query`.
Query baseline_query(const Snapshot& snapshot, const Query& query, const PinnedProfile& pinned);

}  // namespace rsvp
