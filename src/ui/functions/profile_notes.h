#pragma once

#include <string>
#include <vector>

#include "analysis/profile/query.h"

namespace rsvp::ui {

struct ProfileNote {
  enum class Weight : std::uint8_t { Remark, Finding, Alarm };

  std::string text;
  Weight weight = Weight::Remark;
};

// The sentences that stand above a profile: on the heap, on a contended lock, or on a deadlock. A profile of
// a range or an episode has only the last.
std::vector<ProfileNote> profile_notes(const Snapshot& snapshot, const Query& query);

}  // namespace rsvp::ui
