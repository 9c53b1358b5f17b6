#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/profile/profile.h"

namespace rsvp {

enum class Quantity : std::uint8_t { Milliseconds, Bytes, Count };

// Two runs of one program differ by this share without any change to it.
inline constexpr double kLeastChange = 0.05;

struct Change {
  double before = 0;
  double now = 0;
  bool is_noise = true;  // chance could explain it
  Quantity quantity = Quantity::Milliseconds;

  double difference() const { return now - before; }
  // Of `before`. Nothing if only that is zero.
  std::optional<double> percent() const;
  bool is_large_enough() const;
};

// At most 8 columns: "4.21 ms", "0.35 µs", "12.5 s", "1.2 MB", "59.8".
std::string quantity_text(double amount, Quantity quantity);
// The same with a sign.
std::string difference_text(const Change& change);

// How much of a profile's weight, and how much work, lie behind one side of a comparison.
struct ComparedSide {
  // The profile's total. It counts stacks, since one may stand for thousands of page faults.
  Tally total;
  double units = 1;  // frames, requests, runs or seconds

  static ComparedSide of(const Profile& profile);
};

// Turns the tallies of two profiles into a change.
struct ChangeScale {
  ComparedSide before;
  ComparedSide now;
  Quantity quantity = Quantity::Milliseconds;

  // For each unit of work.
  Change change(const Tally& tally_before, const Tally& tally_now) const;
  // Of the share of the whole profile, from 0 to 1.
  Change share_change(const Tally& tally_before, const Tally& tally_now) const;
};

// Whether two counts of random events, each over its own exposure, differ by more than that many standard
// deviations.
bool do_rates_differ(double count, double exposure, double other_count, double other_exposure,
                     double deviations);

}  // namespace rsvp
