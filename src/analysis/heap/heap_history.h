#pragma once

#include <cmath>
#include <optional>

#include "analysis/history/series.h"
#include "model/heap.h"

namespace rsvp {

// What sampled blocks tell beyond their bytes.
struct BlockSums {
  double blocks = 0;    // that they stand for
  double variance = 0;  // of their bytes; 0 if each block was sure to be sampled

  BlockSums& operator+=(const BlockSums& other) {
    blocks += other.blocks;
    variance += other.variance;
    return *this;
  }
  // The true bytes lie within this of the estimate, 19 times in 20.
  double margin() const { return 1.96 * std::sqrt(variance); }
};

struct StoredBlock {
  Timestamp time;
  Timestamp freed_at = Timestamp::max();
  BlockId id;
  std::uint64_t size = 1;
  std::uint64_t bytes = 1;
  ThreadId thread;
  StackId stack;
  bool is_followed = true;
  bool is_new = true;
  bool is_gone_with_all = false;

  bool is_held_at(Timestamp moment) const { return is_followed && time <= moment && moment < freed_at; }
  bool was_freed_within(Duration life) const { return freed_at - time < life && !is_gone_with_all; }
  Tally tally() const { return {bytes, static_cast<std::int64_t>(bytes)}; }
  BlockSums sums() const {
    const auto weight = static_cast<double>(bytes);
    return {weight / static_cast<double>(size), weight * (weight - static_cast<double>(size))};
  }
};

struct FoldedBlocks {
  ThreadId thread;
  StackId stack;
  Tally tally;
  BlockSums sums;
};

using BlockSeries = Series<StoredBlock, FoldedBlocks>;

// A block that lives for less than this is no part of what a program keeps.
inline constexpr Duration kLastingLife = std::chrono::seconds(1);

struct HeapReading {
  Timestamp time;
  std::uint64_t live_bytes = 0;
};

// The sampled blocks. Rows are in the order of their ids and of their times:
//
//                 `older.recent`: only lasting blocks           `all.recent`: every block
//     since ........ lasting_since ----------------- timed_since ========================= now
//
// Before `lasting_since`, only the blocks that outlived it are known.
struct HeapHistory {
  HeapWatch watch;
  Timestamp since;
  Timestamp lasting_since;
  Timestamp timed_since;
  BlockSeries all;
  BlockSeries older;  // it folds nothing
  PagedVector<HeapReading> readings;

  // Of the whole run.
  std::uint64_t live_bytes = 0;
  std::uint64_t allocated_bytes = 0;
  BlockSums allocated;
  // Over the blocks that were not sure to be sampled: their bytes, and the squares of those.
  double unsure_bytes = 0;
  double unsure_squares = 0;

  // An exit takes a process's blocks with it. So once all have exited, the heap is that of a moment before:
  // the largest at any exit in the last second, which passes over the shell that ends just after its program.
  std::optional<HeapReading> at_exit;

  // A block that is held has the moment after the latest as its end.
  Timestamp end() const { return at_exit ? at_exit->time : Timestamp::max() - Duration(1); }
  std::uint64_t bytes_at_end() const { return at_exit ? at_exit->live_bytes : live_bytes; }
  // Code can have this many bytes in small blocks, and once in 20 times no sample.
  double unseen_bytes() const { return unsure_bytes > 0 ? 3 * unsure_squares / unsure_bytes : 0; }

  template <class Visit>
  void for_each_block(Visit visit) const {
    for (const StoredBlock& block : older.recent) visit(block);
    for (const StoredBlock& block : all.recent) visit(block);
  }
};

// What was allocated in some frames or transactions.
struct AllocatedInSpans {
  std::uint64_t spans = 0;
  double bytes = 0;
  double blocks = 0;

  // Passes over a span that the history does not hold whole. Without threads, all count.
  void add(const HeapHistory& heap, Timestamp begin, Timestamp end, ThreadId one = {}, ThreadId other = {});
};

}  // namespace rsvp
