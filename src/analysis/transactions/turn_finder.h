#pragma once

#include <deque>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/frames/length_histogram.h"
#include "analysis/transactions/transaction_pairing.h"

namespace rsvp {

// Finds the threads that live in an event loop, and the turns of each, from switches and samples alone.
//
//   thread   ..poll..=====..poll..==========..recv..==========..poll..===      = running
//   turns            |---|        |--------------------------|
//
// A thread's loop is the outermost place where it keeps waiting for events. A busy loop finds events without
// waiting, so a turn also ends where a sample shows that call, or where the thread takes a request that
// arrived after the turn began. Most loops never stall, so a loop becomes a kind only at its first stall.
class TurnFinder {
 public:
  struct Found {
    std::vector<FinishedTransaction> finished;
    std::vector<UnfinishedTransaction> unfinished;
  };
  Found catch_up(std::span<const SettledEntries> settled, const Snapshot& state, const Timelines& timelines,
                 std::vector<TransactionKind>& kinds);

  void forget_stacks();

 private:
  class Round;

  struct Loop {
    LocationId caller;  // of the call that waits for events
    std::size_t depth = 0;
    StackId last_stack;  // of such a wait
    Timestamp found_at;
    std::optional<Timestamp> turn_began;
    Timestamp searched_until;     // for the end of that turn
    std::size_t other_polls = 0;  // in that turn
    bool is_established = false;
    KindId kind;
    // Until it has a kind: the latest turns, and the lengths of those before them.
    std::deque<TimeRange> latest;
    LengthHistogram earlier;
  };

  std::unordered_map<ThreadId, Loop> loops_;
  std::unordered_set<ThreadId> in_turn_;
};

}  // namespace rsvp
