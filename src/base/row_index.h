#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace rsvp {

// A hash index over an append-only table, in 5 to 11 bytes a row. It stores row numbers, not keys. The unused
// high bits of a slot hold part of the hash, so a lookup seldom has to read a wrong row.
class RowIndex {
 public:
  // Returns the row with that key. For a new key it returns `rows`, the table's size, and the caller must
  // append that row. Rows that were appended without this call are indexed too.
  template <class KeyOf>
  std::uint32_t find_or_claim(std::uint64_t key, std::size_t rows, KeyOf key_of) {
    if (rows != indexed_ || 4 * rows >= 3 * slots_.size()) rebuild(rows, key_of);
    const Probe probe = probe_for(key);
    for (std::uint32_t at = probe.start;; at = (at + 1) & mask_) {
      std::uint32_t& slot = slots_[at];
      if (slot == kFree) slot = probe.tag | static_cast<std::uint32_t>(++indexed_);
      const std::uint32_t row = (slot & mask_) - 1;
      if ((slot & ~mask_) == probe.tag && (row == rows || key_of(row) == key)) return row;
    }
  }

 private:
  static constexpr std::uint32_t kFree = 0;  // so a slot holds the row number plus 1

  struct Probe {
    std::uint32_t start;
    std::uint32_t tag;
  };

  Probe probe_for(std::uint64_t key) const {
    const std::uint64_t hash = key * 0x9e3779b97f4a7c15U;
    const auto high = static_cast<std::uint32_t>(hash >> 32U);
    return {static_cast<std::uint32_t>(high * slots_.size() >> 32U), high * (mask_ + 1)};
  }

  template <class KeyOf>
  void rebuild(std::size_t rows, KeyOf key_of) {
    std::size_t size = 16;
    while (4 * rows >= 3 * size) size *= 2;
    slots_ = std::vector<std::uint32_t>();  // free first, to keep peak memory low
    slots_.resize(size);
    mask_ = static_cast<std::uint32_t>(size - 1);
    for (indexed_ = 0; indexed_ < rows; ++indexed_) {
      auto [at, tag] = probe_for(key_of(static_cast<std::uint32_t>(indexed_)));
      while (slots_[at] != kFree) at = (at + 1) & mask_;
      slots_[at] = tag | static_cast<std::uint32_t>(indexed_ + 1);
    }
  }

  std::vector<std::uint32_t> slots_;
  std::uint32_t mask_ = 0;
  std::size_t indexed_ = 0;
};

}  // namespace rsvp
