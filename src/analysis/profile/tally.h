#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/time.h"

namespace rsvp {

// A count, and its weight in the measure's unit: nanoseconds for time, and otherwise the count again. Shares
// go by weight, so they stay true across a change of rate.
struct Tally {
  std::uint64_t samples = 0;
  std::int64_t weight = 0;

  Tally() = default;
  Tally(std::uint64_t count, std::int64_t its_weight) : samples(count), weight(its_weight) {}
  Tally(std::uint64_t count, Duration time) : Tally(count, time.count()) {}

  // Only for a measure that is time.
  Duration time() const { return Duration(weight); }

  Tally& operator+=(const Tally& other) {
    samples += other.samples;
    weight += other.weight;
    return *this;
  }
  Tally operator-(const Tally& other) const { return {samples - other.samples, weight - other.weight}; }
  bool operator==(const Tally&) const = default;

  // From 0 to 1.
  double share_of(const Tally& whole) const {
    return whole.weight > 0 ? static_cast<double>(weight) / static_cast<double>(whole.weight) : 0;
  }
};

// Merges adjacent rows that have the same key into the first of them, and returns the heaviest first.
template <class Row, class KeyOf>
std::vector<Row> sum_by_key(const std::vector<Row>& sorted, KeyOf key_of) {
  std::vector<Row> sums;
  for (const Row& row : sorted) {
    if (!sums.empty() && key_of(sums.back()) == key_of(row)) {
      sums.back().tally += row.tally;
    } else {
      sums.push_back(row);
    }
  }
  std::ranges::stable_sort(sums, std::greater{}, [](const Row& row) { return row.tally.weight; });
  return sums;
}

}  // namespace rsvp
