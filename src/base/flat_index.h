#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace rsvp {

// An open-addressing hash map for hot loops, where std::unordered_map's allocation and division would
// dominate. Entries cannot be removed. The key with all bits set is reserved.
template <class Value>
class FlatIndex {
 public:
  std::size_t size() const { return size_; }

  const Value* find(std::uint64_t key) const {
    const Slot& slot = slots_[probe(key)];
    return slot.key == kEmpty ? nullptr : &slot.value;
  }

  // Inserts `make()` if the key is new. The reference is valid until the next insertion.
  template <class Make>
  Value& find_or_insert(std::uint64_t key, Make make) {
    std::size_t index = probe(key);
    if (slots_[index].key == kEmpty) {
      if (++size_ * 4 > slots_.size() * 3) {
        grow();
        index = probe(key);
      }
      slots_[index] = {key, make()};
    }
    return slots_[index].value;
  }

 private:
  static constexpr std::uint64_t kEmpty = ~std::uint64_t{0};

  struct Slot {
    std::uint64_t key = kEmpty;
    Value value{};
  };

  std::size_t probe(std::uint64_t key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t index = (key * 0x9e3779b97f4a7c15U) >> shift_;
    while (slots_[index].key != key && slots_[index].key != kEmpty) index = (index + 1) & mask;
    return index;
  }

  void grow() {
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    for (Slot& slot : old) {
      if (slot.key != kEmpty) slots_[probe(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  unsigned shift_ = 60;
  std::size_t size_ = 0;
};

constexpr std::uint64_t pair_key(std::uint32_t high, std::uint32_t low) {
  return (std::uint64_t{high} << 32U) | low;
}

}  // namespace rsvp
