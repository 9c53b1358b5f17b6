#include "analysis/heap/heap_history.h"

namespace rsvp {

void AllocatedInSpans::add(const HeapHistory& heap, Timestamp begin, Timestamp end, ThreadId one,
                           ThreadId other) {
  // Transactions can overlap, so the work on each has a limit.
  constexpr std::size_t kMostBlocksInSpan = 50'000;
  if (!heap.watch.is_on() || begin < heap.timed_since) return;
  const auto& rows = heap.all.recent;
  const std::size_t first = first_after(rows, begin);
  const std::size_t last = first_after(rows, end);
  if (last > first + kMostBlocksInSpan) return;
  ++spans;
  rows.visit_backwards(first, last, [&](const StoredBlock& block) {
    if (!block.is_new || (one && block.thread != one && block.thread != other)) return true;
    bytes += static_cast<double>(block.bytes);
    blocks += block.sums().blocks;
    return true;
  });
}

}  // namespace rsvp
