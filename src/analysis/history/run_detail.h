#pragma once

#include <vector>

#include "analysis/frames/scene_tracker.h"
#include "analysis/segments/segment.h"
#include "analysis/transactions/transaction_pairing.h"
#include "analysis/waits/timelines.h"
#include "base/latest.h"

namespace rsvp {

// The individual switches, scenes and transactions of a run, for the timeline and for traces. The rest of a
// snapshot has only their sums.
struct RunDetail {
  TimelineSlots timelines;
  bool has_forgotten_threads = false;
  SegmentLevels levels;
  Latest<SceneRun> scenes;
  std::vector<SceneRun> open_scenes;
  Latest<FinishedTransaction> transactions;
  std::vector<OpenAction> open_transactions;  // only from History::detailed_snapshot()
};

}  // namespace rsvp
