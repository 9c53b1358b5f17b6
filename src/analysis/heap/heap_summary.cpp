#include "analysis/heap/heap_summary.h"

#include <algorithm>
#include <map>

namespace rsvp {

std::optional<HeapChurn> heap_churn(const Snapshot& snapshot) {
  const HeapHistory& heap = snapshot.heap;
  const Duration span = snapshot.now - heap.timed_since;
  if (!heap.watch.knows_live_bytes() || span <= Duration{}) return std::nullopt;
  AllocationSites sites(snapshot);
  std::map<AllocationSite, double> by_site;
  double all = 0;
  double brief = 0;
  for (const StoredBlock& block : heap.all.recent) {
    if (!block.is_new || !block.is_followed) continue;
    const double blocks = block.sums().blocks;
    all += blocks;
    if (!block.was_freed_within(kShortLife)) continue;
    brief += blocks;
    by_site[sites.of(block.stack)] += blocks;
  }
  if (by_site.empty()) return std::nullopt;
  const auto most = std::ranges::max_element(by_site, {}, [](const auto& entry) { return entry.second; });
  return HeapChurn{brief / all, brief / to_seconds(span), most->first, most->second / brief};
}

BlockSums live_sums(const HeapHistory& heap) {
  BlockSums sums;
  heap.for_each_block([&](const StoredBlock& block) {
    if (block.is_held_at(heap.end())) sums += block.sums();
  });
  sums.variance += std::pow(heap.unseen_bytes() / 1.96, 2);
  return sums;
}

AllocatedInSpans allocated_in_frames(const Snapshot& snapshot) {
  AllocatedInSpans allocated;
  for (const ClassifiedFrame& frame : snapshot.frames.recent)
    allocated.add(snapshot.heap, frame.begin(), frame.end);
  return allocated;
}

}  // namespace rsvp
