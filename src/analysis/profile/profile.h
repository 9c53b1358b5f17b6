#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/profile/call_tree.h"
#include "analysis/profile/merges.h"
#include "analysis/profile/query.h"

namespace rsvp {

struct FunctionTally {
  FunctionId function;
  Tally self;
  Tally total;       // a recursive sample counts once
  Tally merged_in;   // of its own samples, those that merged functions gave it
  BlockSums blocks;  // of its own bytes, in a measure of blocks
};

struct ThreadTally {
  ThreadId thread;
  Tally tally;
};

// The samples of one distinct stack, and the node that owns them once functions are merged.
struct StackTally {
  StackId stack;
  NodeId node;
  Tally tally;
  BlockSums blocks;
};

// The time off a CPU in a profile. It is empty in cpu mode.
struct WaitTotals {
  std::array<Duration, kWaitKindCount> by_kind{};
  Duration runnable{};
  Duration estimated{};          // the part that was not traced, or that borrowed a similar wait's stack
  std::size_t idle_threads = 0;  // whose waiting for work is left out
};

// The result of a query. A wait counts as the samples that would have been taken in its time. Its ids belong
// to the snapshot that it was made from.
struct Profile {
  Mode mode = Mode::Cpu;  // as the query asked
  bool with_kernel_frames = false;

  Tally total;
  Tally unresolved;  // own samples of unnamed code
  Tally incomplete;
  Tally trimmed;
  BlockSums blocks;
  std::uint64_t stacks_taken = 0;  // a lower bound on the stacks behind the total
  WaitTotals waits;
  std::optional<Timestamp> oldest;  // none if no sample has a time

  std::vector<FunctionTally> functions;  // all that are on a stack, by own time and then total time
  std::vector<ThreadTally> threads;      // the heaviest first
  std::vector<StackTally> stacks;
  CallTree tree;  // from the threads' entries down; its root stands for no function
  Merges merges;
};

Profile make_profile(const Snapshot& snapshot, const Query& query);

// Whether the two queries differ only in merges and recursion.
bool select_alike(const Query& first, const Query& second);
// The same as make_profile(), without reading the samples again. `earlier` is of the same snapshot, and of a
// query that selects alike.
Profile reshape_profile(const Snapshot& snapshot, const Query& query, const Profile& earlier);

}  // namespace rsvp
