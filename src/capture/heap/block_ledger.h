#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "capture/process/event_buffer.h"
#include "platform/sources/heap_sources.h"

namespace rsvp {

// The sampled blocks and mappings that one process holds, by address. It matches each end with its block, and
// sends the events of both.
class BlockLedger {
 public:
  // `next_id` is the session's.
  BlockLedger(BlockId& next_id, EventBuffer& events) : next_id_(next_id), events_(events) {}

  // `block` brings the thread and the stack.
  void allocate(const HeapRecord& record, BlockAllocated block);
  void free(const HeapRecord& record);
  void unmap(const HeapRecord& record);

  // Forgets all, and sends nothing.
  std::vector<BlockId> take_all();
  std::size_t size() const { return blocks_.size() + mappings_.size(); }

 private:
  struct Block {
    BlockId id;
    std::uint64_t order = 0;
  };
  struct Mapping {
    BlockAllocated event;  // for what is left of it after a part has been unmapped
    std::uint64_t order = 0;
    double chance = 1;
  };

  BlockId send(Timestamp time, BlockAllocated& block, std::uint64_t size, double chance);
  void add_mapping(Timestamp time, Range<Address> range, Mapping mapping);
  // Returns the first that it has cut into, if any.
  std::optional<Mapping> cut_out(Timestamp time, Range<Address> range, std::uint64_t order);

  BlockId& next_id_;
  EventBuffer& events_;
  std::unordered_map<std::uint64_t, Block> blocks_;
  std::map<Address, Mapping> mappings_;  // by their ends
};

}  // namespace rsvp
