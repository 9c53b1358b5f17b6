#pragma once

#include <deque>

#include "analysis/heap/heap_history.h"
#include "analysis/history/history_limits.h"
#include "base/flat_index.h"
#include "model/events.h"

namespace rsvp {

// Keeps a HeapHistory, in memory that follows the sampled blocks that are held and not the length of the run.
class HeapTracker {
 public:
  explicit HeapTracker(const HistoryLimits& limits) : limits_(limits) {}

  static void add(Timestamp time, const HeapWatchChanged& event, HeapHistory& heap);
  void add(StoredBlock block, HeapHistory& heap);
  void add(Timestamp time, const BlockFreed& event, HeapHistory& heap);
  void note_exit(Timestamp time, bool is_last, HeapHistory& heap);
  void catch_up(Timestamp time, HeapHistory& heap) const;

  // For when the stacks take too much room, and for after they or the threads have been renumbered.
  void retire_half(HeapHistory& heap);
  void fold_again(HeapHistory& heap);

 private:
  void retire_oldest(HeapHistory& heap);
  void fold(const FoldedBlocks& blocks, HeapHistory& heap);
  void drop_older_freed(HeapHistory& heap);

  HistoryLimits limits_;
  FlatIndex<std::uint32_t> folded_rows_;
  std::size_t older_freed_ = 0;
  BlockId newest_;
  std::deque<Timestamp> exits_;  // of the last second
};

}  // namespace rsvp
