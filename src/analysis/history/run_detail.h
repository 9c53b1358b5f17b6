#pragma once

#include <vector>

#include "analysis/frames/scene_tracker.h"
#include "analysis/transactions/transaction_pairing.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

// The single switches, scenes and transactions of a run, of which an ordinary snapshot has only sums.
struct RunDetail {
  Timelines timelines;
  Latest<SceneRun> scenes;
  std::vector<SceneRun> open_scenes;
  Latest<FinishedTransaction> transactions;
  std::vector<OpenAction> open_transactions;
};

}  // namespace rsvp
