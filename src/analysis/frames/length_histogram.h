#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"

namespace rsvp {

// A log-linear histogram of durations. A bucket is at most 1/128 of its lower edge wide, and reports the mean
// of its contents, so results are within 0.8% of the exact ones.
class LengthHistogram {
 public:
  struct Bucket {
    std::uint32_t key = 0;
    std::uint64_t count = 0;
    Duration sum{};

    Duration mean() const { return sum / static_cast<std::int64_t>(count); }
  };

  void add(Duration length);
  void add(const LengthHistogram& other);
  // One that was added.
  void remove(Duration length);

  std::uint64_t count() const { return count_; }
  const std::vector<Bucket>& buckets() const { return buckets_; }  // the shortest first; none is empty

  // Zero if the histogram is empty.
  Duration quantile(double share) const;
  // The mean of the longest `share` of the lengths, and of at least one. Zero if the histogram is empty.
  Duration mean_of_longest(double share) const;

 private:
  void add(const Bucket& more);
  std::uint64_t rank_of(double share) const;

  std::vector<Bucket> buckets_;
  std::uint64_t count_ = 0;
};

}  // namespace rsvp
