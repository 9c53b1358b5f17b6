// A leak rises for as long as the program runs, and a cache rises and then levels off. So a site counts as
// growing over a span of time only if all of this holds:
//
//   live |            _/      1. It has risen in each quarter of the span, and in all by more than sampling
//        |        __/            can explain.
//        |    __/             2. The last quarter has at least half of the average rise.
//        | __/                3. It is well above any earlier peak, and still sets new highs about as
//        +---+---+---+---+       often as before.
//
// The span is all that is known, or else its last half, quarter or eighth, for a leak that began later.
//
// An array that doubles takes ever longer between its steps, and so fails the first two. But while it is
// still being filled, the resident size rises.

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

double live_at(const SiteBlocks& blocks, Timestamp time) {
  double live = 0;
  for (const StoredBlock* block : blocks) live += block->is_held_at(time) ? bytes_of(*block) : 0;
  return live;
}

bool is_array_being_filled(const Snapshot& snapshot, const SiteBlocks& blocks, Timestamp end, double rise,
                           Duration span) {
  const auto is_outgrown_by = [](const StoredBlock* one, const StoredBlock* next) {
    return one->freed_at != Timestamp::max() && 3 * next->size >= 4 * one->size;
  };
  constexpr std::ptrdiff_t kSteps = 4;
  if (std::ssize(blocks) <= kSteps ||
      !std::equal(blocks.end() - kSteps - 1, blocks.end() - 1, blocks.end() - kSteps, is_outgrown_by))
    return false;
  const auto& readings = snapshot.totals.readings;
  const auto resident_at = [&](Timestamp time) {
    const std::size_t next = first_after(readings, time);
    return next == 0 ? 0.0 : static_cast<double>(readings[next - 1].resources.resident_bytes);
  };
  // The latest block may be twice as large as what has been put into it.
  return resident_at(end) - resident_at(end - span / 8) >= rise / 8 / 4;
}

bool rises_in_each_quarter(const SiteBlocks& blocks, Timestamp begin, Timestamp end, double rise) {
  std::array<double, kQuarters + 1> live{};
  for (std::size_t i = 0; i < live.size(); ++i)
    live[i] = live_at(blocks, begin + (end - begin) * static_cast<int>(i) / int{kQuarters});
  BlockSums changed;
  for (const StoredBlock* block : blocks) {
    if (block->is_held_at(begin) != block->is_held_at(end)) changed += block->sums();
  }
  return std::ranges::adjacent_find(live, std::greater_equal{}) == live.end() &&
         rise > 2 * changed.margin() && live[kQuarters] - live[kQuarters - 1] >= rise / kQuarters / 2;
}

bool still_sets_highs(const SiteBlocks& blocks, Timestamp begin, Timestamp end, double rise) {
  std::vector<std::pair<Timestamp, double>> changes;
  for (const StoredBlock* block : blocks) {
    changes.emplace_back(block->time, bytes_of(*block));
    if (block->freed_at <= end) changes.emplace_back(block->freed_at, -bytes_of(*block));
  }
  std::ranges::sort(changes);
  double live = 0;
  double highest = 0;
  double earlier_peak = 0;
  Timestamp high_at = begin;
  Duration longest_gap{};
  for (const auto& [time, change] : changes) {
    live += change;
    if (live <= highest) continue;
    highest = live;
    if (time <= begin) earlier_peak = live;
    if (time > begin) longest_gap = std::max(longest_gap, time - std::exchange(high_at, time));
  }
  return live - earlier_peak >= rise / 2 && end - high_at <= 2 * longest_gap + kLatenessOfBlocks;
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
  const Timestamp end = std::min(snapshot.caught_up_at, heap.end());
  if (!heap.watch.knows_live_bytes() || end - heap.lasting_since < kShortestGrowth) return {};

  std::vector<ThreadId> left_out;
  for (const Thread& thread : snapshot.threads) {
    if (!includes(snapshot, query, thread)) left_out.push_back(thread.id);
  }
  // What went with its process is no part of what is still there.
  AllocationSites sites(snapshot);
  std::map<AllocationSite, SiteBlocks> by_site;
  const auto counts = [&](const StoredBlock& block) {
    return block.is_followed && (!block.is_gone_with_all || block.freed_at > end) && block.time <= end &&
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
      const double rise = live_at(blocks, end) - live_at(blocks, end - span);
      const bool rises = rise > kLeastGrowthBytes &&
                         (rises_in_each_quarter(blocks, end - span, end, rise) ||
                          (tried == 0 && is_array_being_filled(snapshot, blocks, end, rise, span)));
      if (!rises || !still_sets_highs(blocks, end - span, end, rise)) continue;
      found.push_back(describe_growth(site, blocks, end - span, end, rise));
      break;
    }
  }
  std::ranges::stable_sort(found, std::greater{}, &HeapGrowth::bytes_per_second);
  return found;
}

}  // namespace rsvp
