#include "analysis/comparison/change.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/wording/wording.h"

namespace rsvp {
namespace {

// In standard deviations. Hundreds of functions are tested at once, so 2 would pass dozens by chance.
constexpr double kSignificantDeviations = 3;

std::string three_digits(double value) {
  return fmt::format("{:.{}f}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

}  // namespace

std::optional<double> Change::percent() const {
  if (before == 0) return now == 0 ? std::optional(0.0) : std::nullopt;
  return difference() / before * 100;
}

bool Change::is_large_enough() const {
  return std::abs(difference()) > kLeastChange * std::min(before, now);
}

std::string quantity_text(double amount, Quantity quantity) {
  if (quantity == Quantity::Bytes) return bytes_text(amount);
  if (amount == 0) return "0";
  if (quantity == Quantity::Count) return amount < 999.5 ? three_digits(amount) : amount_text(amount);
  if (amount < 0.09995) return three_digits(amount * 1000) + " µs";
  return amount < 999.5 ? three_digits(amount) + " ms" : three_digits(amount / 1000) + " s";
}

std::string difference_text(const Change& change) {
  const double difference = change.difference();
  const std::string text = quantity_text(std::abs(difference), change.quantity);
  return text.find_first_of("123456789") == std::string::npos ? "0" : (difference > 0 ? "+" : "-") + text;
}

ComparedSide ComparedSide::of(const Profile& profile) {
  // Blocks weigh differently, so they count as the number of equal samples that would be as exact.
  if (measure_of(profile.mode).is_of_blocks) {
    const auto bytes = static_cast<double>(profile.total.weight);
    const double equal = std::min(bytes * bytes / std::max(profile.blocks.variance, 1.0), bytes);
    return {{static_cast<std::uint64_t>(std::ceil(equal)), profile.total.weight}};
  }
  return {{measure_of(profile.mode).is_time() ? profile.total.samples : profile.stacks_taken,
           profile.total.weight}};
}

// A z-test of two Poisson rates. The continuity correction allows half a count on each side.
bool do_rates_differ(double count, double exposure, double other_count, double other_exposure,
                     double deviations) {
  const double pooled = (count + other_count) / (exposure + other_exposure);
  const double spread = 1 / exposure + 1 / other_exposure;
  return std::abs(count / exposure - other_count / other_exposure) - spread / 2 >
         deviations * std::sqrt(pooled * spread);
}

Change ChangeScale::change(const Tally& tally_before, const Tally& tally_now) const {
  const double weight_of_one = quantity == Quantity::Milliseconds ? 1e6 : 1;
  const auto amount = [&](const Tally& tally, const ComparedSide& side) {
    return static_cast<double>(tally.weight) / weight_of_one / side.units;
  };
  Change change{amount(tally_before, before), amount(tally_now, now), true, quantity};
  if (before.total.weight <= 0 || now.total.weight <= 0 || before.total.samples == 0 ||
      now.total.samples == 0)
    return change;
  // The samples that one millisecond, or one byte, in each unit of work would get.
  const auto exposure = [&](const ComparedSide& side) {
    return static_cast<double>(side.total.samples) / amount(side.total, side);
  };
  change.is_noise = !change.is_large_enough() ||
                    !do_rates_differ(change.before * exposure(before), exposure(before),
                                     change.now * exposure(now), exposure(now), kSignificantDeviations);
  return change;
}

Change ChangeScale::share_change(const Tally& tally_before, const Tally& tally_now) const {
  Change change{tally_before.share_of(before.total), tally_now.share_of(now.total), true, Quantity::Count};
  if (before.total.samples == 0 || now.total.samples == 0) return change;
  const auto first = static_cast<double>(before.total.samples);
  const auto second = static_cast<double>(now.total.samples);
  const double pooled = (change.before * first + change.now * second) / (first + second);
  const double spread = 1 / first + 1 / second;
  // A two-proportion z-test, with the same correction.
  change.is_noise = std::abs(change.difference()) - spread / 2 <=
                    kSignificantDeviations * std::sqrt(std::max(0.0, pooled * (1 - pooled)) * spread);
  return change;
}

}  // namespace rsvp
