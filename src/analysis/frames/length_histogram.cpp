#include "analysis/frames/length_histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace rsvp {
namespace {

// Like a floating-point number: the exponent, then the leading eight bits.
std::uint32_t bucket_key(Duration length) {
  const auto ticks = static_cast<std::uint64_t>(std::max(length, Duration{}).count());
  const auto shift = static_cast<std::uint32_t>(std::bit_width(ticks >> 8U));
  return (shift << 8U) | static_cast<std::uint32_t>(ticks >> shift);
}

}  // namespace

void LengthHistogram::add(Duration length) {
  add(Bucket{bucket_key(length), 1, length});
}

void LengthHistogram::add(const LengthHistogram& other) {
  for (const Bucket& bucket : other.buckets_) add(bucket);
}

void LengthHistogram::add(const Bucket& more) {
  auto bucket = std::ranges::lower_bound(buckets_, more.key, {}, &Bucket::key);
  if (bucket == buckets_.end() || bucket->key != more.key)
    bucket = buckets_.insert(bucket, {.key = more.key});
  bucket->count += more.count;
  bucket->sum += more.sum;
  count_ += more.count;
}

void LengthHistogram::remove(Duration length) {
  const auto bucket = std::ranges::find(buckets_, bucket_key(length), &Bucket::key);
  if (bucket == buckets_.end()) return;
  --count_;
  bucket->sum -= length;
  if (--bucket->count == 0) buckets_.erase(bucket);
}

std::uint64_t LengthHistogram::rank_of(double share) const {
  // 7% of 100 comes out a hair above 7.
  const double rank = std::ceil(share * static_cast<double>(count_) - 1e-6);
  return static_cast<std::uint64_t>(std::max(1.0, rank));
}

Duration LengthHistogram::quantile(double share) const {
  const std::uint64_t rank = rank_of(share);
  std::uint64_t seen = 0;
  for (const Bucket& bucket : buckets_) {
    seen += bucket.count;
    if (seen >= rank) return bucket.mean();
  }
  return {};
}

Duration LengthHistogram::mean_of_longest(double share) const {
  const std::uint64_t wanted = rank_of(share);
  std::uint64_t left = wanted;
  Duration sum{};
  for (auto bucket = buckets_.rbegin(); bucket != buckets_.rend() && left > 0; ++bucket) {
    const std::uint64_t taken = std::min(left, bucket->count);
    sum += bucket->mean() * static_cast<std::int64_t>(taken);
    left -= taken;
  }
  return sum / static_cast<std::int64_t>(wanted);
}

}  // namespace rsvp
