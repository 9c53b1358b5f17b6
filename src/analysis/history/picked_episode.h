#pragma once

#include "analysis/causes/cause.h"
#include "analysis/history/run_detail.h"
#include "analysis/history/snapshot.h"

namespace rsvp {

// A history keeps only the worst and the latest episodes. These trace any other from a snapshot, as far as
// that still has its samples and switches. `id` must be that of no other episode.
PickedEpisode trace_frame(const Snapshot& snapshot, const ClassifiedFrame& frame, EpisodeId id);
PickedEpisode trace_transaction(const Snapshot& snapshot, const FinishedTransaction& transaction,
                                EpisodeId id);

Cause explain(const Snapshot& snapshot, const PickedEpisode& picked);

}  // namespace rsvp
