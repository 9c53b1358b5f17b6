#include "analysis/frames/pace.h"

#include <algorithm>
#include <utility>

namespace rsvp {
namespace {

constexpr Duration kShortestPace = Duration(std::chrono::seconds(1)) / 240;
constexpr std::size_t kPaceFrames = 60;
constexpr std::size_t kFramesPerPaceUpdate = 8;
constexpr std::size_t kFramesToSpeedUp = 12;

Duration nth_shortest(std::vector<Duration>& lengths, std::size_t n) {
  const auto nth = lengths.begin() + static_cast<std::ptrdiff_t>(n);
  std::ranges::nth_element(lengths, nth);
  return *nth;
}

void keep_newest(std::vector<Duration>& lengths, std::size_t count) {
  if (lengths.size() > count)
    lengths.erase(lengths.begin(), lengths.end() - static_cast<std::ptrdiff_t>(count));
}

// Jitter makes one frame long and the next one short, which a mean cancels and a median does not.
Duration mean_near(const std::vector<Duration>& lengths, Duration median) {
  Duration sum{};
  std::int64_t count = 0;
  for (const Duration length : lengths) {
    if (std::chrono::abs(length - median) > median * 2 / 5) continue;
    sum += length;
    ++count;
  }
  return sum / count;
}

}  // namespace

Spread spread_of(std::vector<Duration> lengths) {
  const std::size_t middle = (lengths.size() - 1) / 2;
  const Duration median = nth_shortest(lengths, middle);
  for (Duration& length : lengths) length = std::chrono::abs(length - median);
  return {median, nth_shortest(lengths, middle)};
}

void Pace::start_from(std::vector<Duration> lengths) {
  *this = {};
  lengths_ = std::move(lengths);
  update();
}

void Pace::follow(Duration length, bool dropped) {
  if (!dropped && behind_ > Duration{} && length < *expected_ * 2 / 3) {
    behind_ -= *expected_ - length;
    return;
  }
  behind_ = dropped ? behind_ + length - *expected_ : Duration{};
  // A burst of slow frames counts as one, so that it cannot become the pace.
  if (std::exchange(last_dropped_, dropped) && dropped) return;

  lengths_.push_back(length);
  faster_in_a_row_ = length < *expected_ * 2 / 3 ? faster_in_a_row_ + 1 : 0;
  if (faster_in_a_row_ == kFramesToSpeedUp && *expected_ > kShortestPace) {
    // The short frames of an uneven program come in runs too.
    const std::vector<Duration> newest(lengths_.end() - kFramesToSpeedUp, lengths_.end());
    if (spread_of(newest).is_steady()) return start_from(newest);
  }
  if (++since_update_ >= kFramesPerPaceUpdate) update();
}

void Pace::update() {
  since_update_ = 0;
  const Spread spread = spread_of(lengths_);
  const Duration usual = mean_near(lengths_, spread.median);
  // Where lengths scatter, as they do without a cap, the longer ones are ordinary too.
  const Duration allowance = 5 * (spread.deviation - usual / 10);
  std::vector<Duration> sorted = lengths_;
  const Duration most = nth_shortest(sorted, sorted.size() * 9 / 10);
  expected_ = std::max({kShortestPace, usual, std::min(usual + allowance, most)});
  keep_newest(lengths_, kPaceFrames - kFramesPerPaceUpdate);
}

}  // namespace rsvp
