// A leak rises for as long as the program runs, and a cache rises and then levels off. So a site counts as
// growing over a span of time only if all of this holds:
//
//   live |            _/      1. It has risen in each quarter of the span, and in all by more than sampling
//        |        __/            can explain.
//        |    __/             2. The last quarter has at least half of the average rise.
//        | __/                3. It is still setting new highs, about as often as it did before.
//        +---+---+---+---+
//
// The span is all that is known, or else its last half, quarter or eighth, for a leak that began later.

#include "analysis/heap/growth.h"

#include <algorithm>
#include <array>
#include <map>

namespace rsvp {
namespace {

constexpr Duration kShortestGrowth = std::chrono::seconds(2);
constexpr int kGrowthSpans = 4;
constexpr std::size_t kQuarters = 4;
constexpr double kLeastGrowthBytes = 16 << 10;
// Records of the latest moments may still be on their way.
constexpr Duration kLatenessOfBlocks = std::chrono::milliseconds(100);

using SiteBlocks = std::vector<const StoredBlock*>;

double bytes_of(const StoredBlock& block) {
  return static_cast<double>(block.bytes);
}

bool rises_in_each_quarter(const SiteBlocks& blocks, Timestamp begin, Timestamp end, double& rise) {
  std::array<double, kQuarters + 1> live{};
  BlockSums changed;
  for (const StoredBlock* block : blocks) {
    for (std::size_t i = 0; i < live.size(); ++i) {
      if (block->is_held_at(begin + (end - begin) * static_cast<int>(i) / int{kQuarters}))
        live[i] += bytes_of(*block);
    }
    if (block->is_held_at(begin) != block->is_held_at(end)) changed += block->sums();
  }
  rise = live.back() - live.front();
  return std::ranges::adjacent_find(live, std::greater_equal{}) == live.end() &&
         rise > std::max(kLeastGrowthBytes, 2 * changed.margin()) &&
         live[kQuarters] - live[kQuarters - 1] >= rise / kQuarters / 2;
}

bool still_sets_highs(const SiteBlocks& blocks, Timestamp begin, Timestamp end) {
  std::vector<std::pair<Timestamp, double>> changes;
  for (const StoredBlock* block : blocks) {
    changes.emplace_back(block->time, bytes_of(*block));
    if (block->freed_at <= end) changes.emplace_back(block->freed_at, -bytes_of(*block));
  }
  std::ranges::sort(changes);
  double live = 0;
  double highest = 0;
  Timestamp high_at = begin;
  Duration longest_gap{};
  for (const auto& [time, change] : changes) {
    live += change;
    if (time > begin && live <= highest) continue;
    highest = live;
    if (time > begin) longest_gap = std::max(longest_gap, time - std::exchange(high_at, time));
  }
  return end - high_at <= 2 * longest_gap + kLatenessOfBlocks;
}

HeapGrowth describe_growth(AllocationSite site, const SiteBlocks& blocks, Timestamp begin, Timestamp end,
                           double rise) {
  HeapGrowth growth{.site = site, .bytes_per_second = rise / to_seconds(end - begin), .span = end - begin};
  std::map<StackId, double> by_stack;
  double allocated = 0;
  double freed = 0;
  for (const StoredBlock* block : blocks) {
    if (block->is_held_at(end)) {
      growth.live_bytes += bytes_of(*block);
      by_stack[block->stack] += bytes_of(*block);
    }
    if (block->time > begin) allocated += bytes_of(*block);
    if (block->freed_at > begin && block->freed_at <= end) freed += bytes_of(*block);
  }
  growth.stack =
      std::ranges::max_element(by_stack, {}, [](const auto& entry) { return entry.second; })->first;
  growth.freed_share = freed / allocated;
  return growth;
}

}  // namespace

std::vector<HeapGrowth> heap_growth(const Snapshot& snapshot, const Query& query) {
  const HeapHistory& heap = snapshot.heap;
  const Timestamp end = snapshot.caught_up_at;
  if (!heap.watch.knows_live_bytes() || end - heap.lasting_since < kShortestGrowth) return {};

  std::vector<ThreadId> left_out;
  for (const Thread& thread : snapshot.threads) {
    if (!includes(snapshot, query, thread)) left_out.push_back(thread.id);
  }
  // What went with its process is no part of what is still there.
  AllocationSites sites(snapshot);
  std::map<AllocationSite, SiteBlocks> by_site;
  const auto counts = [&](const StoredBlock& block) {
    return block.is_followed && !block.is_gone_with_all && block.time <= end &&
           !std::ranges::binary_search(left_out, block.thread);
  };
  heap.for_each_block([&](const StoredBlock& block) {
    if (block.is_held_at(end) && counts(block)) by_site[sites.of(block.stack)];
  });
  heap.for_each_block([&](const StoredBlock& block) {
    const auto site = counts(block) ? by_site.find(sites.of(block.stack)) : by_site.end();
    if (site != by_site.end()) site->second.push_back(&block);
  });

  std::vector<HeapGrowth> found;
  for (const auto& [site, blocks] : by_site) {
    Duration span = end - heap.lasting_since;
    for (int tried = 0; tried < kGrowthSpans && span >= kShortestGrowth; ++tried, span /= 2) {
      double rise = 0;
      if (!rises_in_each_quarter(blocks, end - span, end, rise) || !still_sets_highs(blocks, end - span, end))
        continue;
      found.push_back(describe_growth(site, blocks, end - span, end, rise));
      break;
    }
  }
  std::ranges::stable_sort(found, std::greater{}, &HeapGrowth::bytes_per_second);
  return found;
}

}  // namespace rsvp
