#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"

namespace rsvp {

// Any number of durations in bounded memory. A bucket is at most 1/128 of its lower edge wide, and answers
// with the mean of what it holds, so each answer is within 0.8% of the exact one.
class LengthHistogram {
 public:
  struct Bucket {
    std::uint32_t key = 0;
    std::uint64_t count = 0;
    Duration sum{};

    Duration mean() const { return sum / static_cast<std::int64_t>(count); }
  };

  void add(Duration length);

  std::uint64_t count() const { return count_; }
  const std::vector<Bucket>& buckets() const { return buckets_; }  // the shortest first; none is empty

  // The least length that this share of all does not exceed. Zero if there is none.
  Duration quantile(double share) const;
  // The mean of this share of all, the longest ones, and of one at least. Zero if there is none.
  Duration mean_of_longest(double share) const;

 private:
  std::uint64_t rank_of(double share) const;

  std::vector<Bucket> buckets_;
  std::uint64_t count_ = 0;
};

}  // namespace rsvp
