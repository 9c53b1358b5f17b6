#include "analysis/heap/heap_tracker.h"

#include <algorithm>
#include <numeric>

namespace rsvp {
namespace {

constexpr std::size_t kBlockPage = decltype(BlockSeries::recent)::kPageSize;

bool is_freed(const StoredBlock& block) {
  return block.freed_at != Timestamp::max();
}

}  // namespace

void HeapTracker::add(Timestamp time, const HeapWatchChanged& event, HeapHistory& heap) {
  if (!heap.watch.is_on()) heap.since = heap.lasting_since = heap.timed_since = time;
  heap.watch = event.watch;
}

void HeapTracker::add(StoredBlock block, HeapHistory& heap) {
  if (newest_ && block.id <= newest_) return;
  newest_ = block.id;
  // Threads' records can be a few microseconds out of order, and queries search by time.
  block.time = std::max(block.time, heap.all.recent.empty() ? heap.timed_since : heap.all.recent.back().time);
  heap.all.recent.push_back(block);
  if (block.is_followed) heap.live_bytes += block.bytes;
  if (block.is_new) {
    heap.allocated_bytes += block.bytes;
    heap.allocated += block.sums();
  }
  if (const auto bytes = static_cast<double>(block.bytes); block.bytes > block.size) {
    heap.unsure_bytes += bytes;
    heap.unsure_squares += bytes * bytes;
  }
  if (heap.all.recent.size() >= limits_.blocks + kBlockPage) retire_oldest(heap);
}

void HeapTracker::add(Timestamp time, const BlockFreed& event, HeapHistory& heap) {
  const bool is_older = heap.all.recent.empty() || event.id < heap.all.recent.front().id;
  auto& rows = is_older ? heap.older.recent : heap.all.recent;
  const std::size_t index =
      rows.partition_point([&](const StoredBlock& block) { return block.id < event.id; });
  if (index == rows.size() || rows[index].id != event.id || !rows[index].is_followed || is_freed(rows[index]))
    return;
  StoredBlock& block = rows.edit(index);
  block.freed_at = std::max(time, block.time);
  block.is_gone_with_all = event.is_gone_with_all;
  heap.live_bytes -= block.bytes;
  if (is_older) ++older_freed_;
}

// An exit is reported some milliseconds late, so the heap of its moment comes from the blocks' own times.
void HeapTracker::note_exit(Timestamp time, bool is_last, HeapHistory& heap) {
  if (!heap.watch.is_on()) return;
  exits_.insert(std::ranges::upper_bound(exits_, time), time);
  while (exits_.back() - exits_.front() > kLastingLife) exits_.pop_front();
  if (!is_last) return;

  std::vector<std::uint64_t> live(exits_.size() + 1);
  const auto at_first_exit_from = [&](Timestamp moment) -> std::uint64_t& {
    return live[static_cast<std::size_t>(std::ranges::lower_bound(exits_, moment) - exits_.begin())];
  };
  heap.for_each_block([&](const StoredBlock& block) {
    if (!block.is_followed) return;
    at_first_exit_from(block.time) += block.bytes;
    at_first_exit_from(block.freed_at) -= block.bytes;
  });
  live.pop_back();
  std::partial_sum(live.begin(), live.end(), live.begin());
  const auto most = std::ranges::max_element(live);
  heap.at_exit = {exits_[static_cast<std::size_t>(most - live.begin())], *most};
}

void HeapTracker::catch_up(Timestamp time, HeapHistory& heap) const {
  if (!heap.watch.knows_live_bytes() || (!heap.readings.empty() && time <= heap.readings.back().time)) return;
  heap.readings.push_back({time, heap.live_bytes});
  if (heap.readings.size() >= limits_.readings + decltype(heap.readings)::kPageSize)
    heap.readings.drop_first_page();
}

void HeapTracker::retire_half(HeapHistory& heap) {
  for (const std::size_t kept = heap.all.recent.size() / 2; heap.all.recent.size() >= kept + kBlockPage;)
    retire_oldest(heap);
}

void HeapTracker::retire_oldest(HeapHistory& heap) {
  for (std::size_t i = 0; i < kBlockPage; ++i) {
    const StoredBlock& block = heap.all.recent[i];
    heap.timed_since = block.time;
    if (limits_.fold_old_samples && block.is_new)
      fold({block.thread, block.stack, block.tally(), block.sums()}, heap);
    if (!block.is_followed || block.freed_at - block.time < kLastingLife) continue;
    heap.older.recent.push_back(block);
    if (is_freed(block)) ++older_freed_;
  }
  heap.all.recent.drop_first_page();
  if (older_freed_ > std::max(limits_.blocks / 2, heap.older.recent.size() / 2)) drop_older_freed(heap);
}

// The half of them that were freed first.
void HeapTracker::drop_older_freed(HeapHistory& heap) {
  std::vector<Timestamp> ends;
  for (const StoredBlock& block : heap.older.recent) {
    if (is_freed(block)) ends.push_back(block.freed_at);
  }
  const auto middle = ends.begin() + std::ssize(ends) / 2;
  std::ranges::nth_element(ends, middle);
  heap.lasting_since = std::max(heap.lasting_since, *middle);
  older_freed_ = 0;
  for (const StoredBlock& block : std::exchange(heap.older.recent, {})) {
    if (block.freed_at <= *middle) continue;
    heap.older.recent.push_back(block);
    if (is_freed(block)) ++older_freed_;
  }
}

void HeapTracker::fold(const FoldedBlocks& blocks, HeapHistory& heap) {
  auto& folded = heap.all.folded;
  const std::uint32_t row =
      folded_rows_.find_or_insert(pair_key(blocks.thread.value, blocks.stack.value), [&] {
        folded.push_back({blocks.thread, blocks.stack});
        return static_cast<std::uint32_t>(folded.size() - 1);
      });
  folded.edit(row).tally += blocks.tally;
  folded.edit(row).sums += blocks.sums;
}

void HeapTracker::fold_again(HeapHistory& heap) {
  folded_rows_ = {};
  for (const FoldedBlocks& blocks : std::exchange(heap.all.folded, {})) fold(blocks, heap);
}

}  // namespace rsvp
