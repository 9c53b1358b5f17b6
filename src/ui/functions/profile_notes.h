#pragma once

#include <string>
#include <vector>

#include "analysis/comparison/comparison.h"

namespace rsvp::ui {

struct ProfileNote {
  enum class Weight : std::uint8_t { Remark, Finding, Alarm };

  std::string text;
  Weight weight = Weight::Remark;
};

// The sentences that stand above a profile: on the heap, on a contended lock, or on a deadlock. A profile of
// a range or an episode has only the last.
std::vector<ProfileNote> profile_notes(const Snapshot& snapshot, const Query& query);

// The verdict, the causes that went or came, and the functions that changed.
std::vector<ProfileNote> comparison_notes(const Comparison& comparison);

}  // namespace rsvp::ui
