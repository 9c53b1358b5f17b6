#pragma once

#include <unordered_set>
#include <vector>

#include "analysis/frames/frame_tracker.h"
#include "analysis/history/history_limits.h"
#include "analysis/history/run_detail.h"
#include "analysis/history/shown_stacks.h"
#include "analysis/paths/run_path_tracker.h"
#include "analysis/requests/request_rates.h"
#include "analysis/requests/request_tracker.h"
#include "analysis/segments/level_builder.h"
#include "analysis/transactions/open_transaction_finder.h"
#include "analysis/transactions/transaction_aggregator.h"
#include "analysis/transactions/turn_finder.h"
#include "analysis/waits/wait_aggregator.h"

namespace rsvp {

// The part of a history that explains delays: waits, frames, transactions, locks, the failure and the path of
// the whole run. Their events come from several sources, so they are held until all have caught up.
class DelayAnalysis {
 public:
  explicit DelayAnalysis(const HistoryLimits& limits)
      : timelines_(limits.switches),
        waits_(limits.waits, limits.fold_old_samples),
        levels_(limits.segments, limits.segment_span),
        frames_(limits.frames, limits.spans),
        transactions_(limits.spans, limits.tracing),
        request_rates_(2 * limits.readings),
        most_gil_releases_(limits.switches / 3) {}

  template <class What>
  void add(Timestamp time, const What& what) {
    constexpr bool kConcernsFrames = requires { frames_.add(time, what); };
    constexpr bool kConcernsTransactions = std::is_constructible_v<TransactionPairing::Mark, What>;
    static_assert(kConcernsFrames || kConcernsTransactions, "no part of the history takes this event");
    if constexpr (kConcernsFrames) frames_.add(time, what);
    if constexpr (kConcernsTransactions) pairing_.add(time, what);
  }

  void add(Timestamp time, const FunctionWatched& function) { open_.add(time, function); }

  void add(const SocketUse& use) { requests_.add(use); }
  void add(const LockWaitsRead& read, Snapshot& state) const;

  Timelines& timelines() { return timelines_; }
  RunDetail detail() const;
  std::vector<OpenAction> open_actions(const Snapshot& state) const {
    return pairing_.open_actions(state.transactions);
  }
  void set_frame_target(std::optional<Duration> target) { frames_.set_target(target); }
  void note_process(Timestamp time, const ProcessFound& process);
  void note_exit(ProcessId process) { open_.forget(process); }
  void note_last_exit(Snapshot& state) { open_.note_exit(*state.exit, state.transactions); }
  void note_failure(Timestamp time) { failed_at_ = time; }

  // Returns warnings.
  std::vector<Warning> catch_up(Timestamp until, bool is_last, Snapshot& state, StackTable& stacks,
                                ShownStacks& shown);

  // For the two passes of shrink.h, and after them.
  std::unordered_set<ThreadId> threads_in_use(const Snapshot& state) const;
  void drop_old_segments() { levels_.drop_older_half(); }
  void move_stacks(Snapshot& state, const StackMove& move);
  void note_shrunk(Snapshot& state) { waits_.note_shrunk(state); }

 private:
  Timelines timelines_;
  WaitAggregator waits_;
  LevelBuilder levels_;
  FrameTracker frames_;
  TransactionPairing pairing_;
  TransactionAggregator transactions_;
  RequestTracker requests_;
  RequestRateBuilder request_rates_;
  std::size_t most_gil_releases_;  // a wait takes three switches
  TurnFinder turns_;
  OpenTransactionFinder open_;
  std::optional<RunPathTracker> run_path_;  // of a launched command, until capture is over
  EpisodeId next_episode_{0};
  std::optional<Timestamp> failed_at_;  // until its path has been traced
};

}  // namespace rsvp
