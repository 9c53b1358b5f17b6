#pragma once

#include <algorithm>
#include <optional>

#include "base/time.h"

namespace rsvp {

// Later than `after`, and no later than `until`, as in a Query.
struct TimeRange {
  Timestamp after;
  Timestamp until;

  Duration length() const { return until - after; }
  Timestamp middle() const { return after + length() / 2; }
  bool overlaps(const TimeRange& other) const { return after < other.until && other.after < until; }
  bool holds(const TimeRange& other) const { return after <= other.after && other.until <= until; }
  Duration overlap_with(const TimeRange& other) const {
    return std::max(Duration{}, std::min(until, other.until) - std::max(after, other.after));
  }
  TimeRange widened(Duration margin) const { return {after - margin, until + margin}; }
  bool operator==(const TimeRange&) const = default;
};

// The shortest that holds both.
inline TimeRange extended(const std::optional<TimeRange>& range, const TimeRange& more) {
  return range ? TimeRange{std::min(range->after, more.after), std::max(range->until, more.until)} : more;
}

}  // namespace rsvp
