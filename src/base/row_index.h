#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace rsvp {

// Finds the rows of a table that only grows by a key that they hold, in 5 to 11 bytes a row. The bits of a
// slot that no row number needs hold some of the key's hash, so a search seldom reads any row but the right
// one.
class RowIndex {
 public:
  // The row with that key; or else `rows`, the table's size, for which the caller must then add it.
  // Rows that were added without asking are taken in too.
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
  static constexpr std::uint32_t kFree = 0;  // so slots count rows from 1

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
    slots_ = std::vector<std::uint32_t>();  // the old ones go first, to keep the peak low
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
