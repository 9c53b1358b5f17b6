#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "base/address.h"

namespace rsvp {

using CodeRange = Range<ModuleAddress>;

// Finds the innermost of many ranges, which may nest or overlap. Call sort() between adding and finding.
template <class Value>
class RangeIndex {
 public:
  struct Entry {
    CodeRange range;
    Value value;
    std::uint32_t arrival = 0;
    std::uint32_t outlasted_by = kNone;  // the nearest earlier entry that ends later
  };

  bool is_full() const { return entries_.size() >= kMaxEntries; }

  // Of equal ranges, the one added last is found.
  void add(CodeRange range, Value value) {
    if (range.end <= range.begin || is_full()) return;
    entries_.push_back({range, std::move(value), static_cast<std::uint32_t>(entries_.size())});
  }

  void sort() {
    const auto is_before = [](const Entry& a, const Entry& b) {
      return std::tie(a.range.begin, b.range.end, a.arrival) <
             std::tie(b.range.begin, a.range.end, b.arrival);
    };
    if (!std::ranges::is_sorted(entries_, is_before)) std::ranges::sort(entries_, is_before);
    for (std::uint32_t index = 1; index < entries_.size(); ++index) {
      entries_[index].outlasted_by = last_reaching(entries_[index].range.end, index - 1);
    }
  }

  const Entry* find(ModuleAddress address) const {
    const Entry* last = last_starting_by(address);
    if (last == nullptr) return nullptr;
    const std::uint32_t index = last_reaching(address, static_cast<std::uint32_t>(last - entries_.data()));
    return index == kNone ? nullptr : &entries_[index];
  }

  const Entry* last_starting_by(ModuleAddress address) const {
    const auto after =
        std::ranges::upper_bound(entries_, address, {}, [](const Entry& entry) { return entry.range.begin; });
    return after == entries_.begin() ? nullptr : &*std::prev(after);
  }

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;
  static constexpr std::size_t kMaxEntries = std::size_t{1} << 23U;

  std::uint32_t last_reaching(ModuleAddress address, std::uint32_t index) const {
    while (index != kNone && entries_[index].range.end <= address) index = entries_[index].outlasted_by;
    return index;
  }

  std::vector<Entry> entries_;
};

}  // namespace rsvp
