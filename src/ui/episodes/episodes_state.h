#pragma once

#include <optional>
#include <set>
#include <string>
#include <variant>

#include "analysis/frames/frame_record.h"
#include "analysis/history/time_range.h"
#include "analysis/transactions/transaction_pairing.h"

namespace rsvp::ui {

// A frame or a transaction that is traced only because it was picked.
struct TracedPick {
  static constexpr EpisodeId kFirstId{1U << 31U};  // far above the history's own

  EpisodeId id = kFirstId;
  TimeRange time;
  std::variant<ClassifiedFrame, FinishedTransaction> what;
};

struct EpisodesState {
  bool longest_first = false;           // the hitches; otherwise the latest
  std::set<std::string> hidden_causes;  // by Cause::group
  std::optional<TracedPick> traced;     // the latest
  std::optional<unsigned> budget_fps;   // as last asked for by key; 0 follows the pace
};

}  // namespace rsvp::ui
