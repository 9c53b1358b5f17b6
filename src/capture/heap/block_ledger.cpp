#include "capture/heap/block_ledger.h"

#include <algorithm>
#include <cmath>

namespace rsvp {
namespace {

// Where pages are larger, an unmapping of the same length still covers as much as the mapping did.
Range<Address> in_whole_pages(Address begin, std::uint64_t size) {
  constexpr std::uint64_t kPage = 4096;
  return {begin, begin + (size + kPage - 1) / kPage * kPage};
}

}  // namespace

void BlockLedger::allocate(const HeapRecord& record, BlockAllocated block) {
  block.is_followed = record.address != Address{};
  if (!block.is_followed) {
    send(record.time, block, record.size, record.chance);
  } else if (record.kind == HeapRecord::Kind::Mapped) {
    const Range<Address> range = in_whole_pages(record.address, record.size);
    const double chance = record.chance;
    cut_out(record.time, range, record.order);
    add_mapping(record.time, range, {std::move(block), record.order, chance});
  } else {
    free(record);  // the allocator has given the address out again
    blocks_[record.address.value] = {send(record.time, block, record.size, record.chance), record.order};
  }
}

void BlockLedger::free(const HeapRecord& record) {
  const auto found = blocks_.find(record.address.value);
  if (found == blocks_.end() || found->second.order > record.order) return;
  events_.add(record.time, BlockFreed{found->second.id});
  blocks_.erase(found);
}

// A remapped range keeps the stack of the call that first mapped it.
void BlockLedger::unmap(const HeapRecord& record) {
  std::optional<Mapping> moved =
      cut_out(record.time, in_whole_pages(record.address, record.size), record.order);
  if (record.moved_to.size() == 0) return;
  const Range<Address> range = in_whole_pages(record.moved_to.begin, record.moved_to.size());
  cut_out(record.time, range, record.order);
  if (!moved) return;
  moved->order = record.order;
  moved->event.is_new = true;
  add_mapping(record.time, range, std::move(*moved));
}

std::vector<BlockId> BlockLedger::take_all() {
  std::vector<BlockId> ids;
  ids.reserve(size());
  for (const auto& [address, block] : std::exchange(blocks_, {})) ids.push_back(block.id);
  for (const auto& [end, mapping] : std::exchange(mappings_, {})) ids.push_back(mapping.event.id);
  std::ranges::sort(ids);
  return ids;
}

BlockId BlockLedger::send(Timestamp time, BlockAllocated& block, std::uint64_t size, double chance) {
  block.id = {next_id_.value++};
  block.size = size;
  block.bytes = std::max(size, static_cast<std::uint64_t>(std::llround(static_cast<double>(size) / chance)));
  events_.add(time, block);
  return block.id;
}

void BlockLedger::add_mapping(Timestamp time, Range<Address> range, Mapping mapping) {
  if (range.begin >= range.end) return;
  send(time, mapping.event, range.size(), mapping.chance);
  mappings_[range.end] = std::move(mapping);
}

std::optional<BlockLedger::Mapping> BlockLedger::cut_out(Timestamp time, Range<Address> range,
                                                         std::uint64_t order) {
  std::optional<Mapping> first;
  for (auto next = mappings_.upper_bound(range.begin); next != mappings_.end();) {
    const Range<Address> held{next->first - next->second.event.size, next->first};
    if (held.begin >= range.end) break;
    const auto found = next++;
    if (found->second.order > order) continue;
    Mapping mapping = std::move(mappings_.extract(found).mapped());
    events_.add(time, BlockFreed{mapping.event.id});
    mapping.event.is_new = false;
    add_mapping(time, {held.begin, range.begin}, mapping);
    add_mapping(time, {range.end, held.end}, mapping);
    if (!first) first = std::move(mapping);
  }
  return first;
}

}  // namespace rsvp
