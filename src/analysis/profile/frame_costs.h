#pragma once

#include <vector>

#include "analysis/profile/profile.h"

namespace rsvp {

// What each function costs in one frame, in the weights of the profile's measure.
struct FrameCosts {
  struct Cost {
    std::int64_t sum = 0;
    std::int64_t worst = 0;
  };

  std::size_t frames = 0;   // that lie wholly in the profile's time, and whose samples are still kept
  std::vector<Cost> costs;  // by FunctionId
};

// Of the functions' own code or, `with_callees`, of their totals. `profile` is the answer to `query`.
FrameCosts frame_costs(const Snapshot& snapshot, const Query& query, const Profile& profile,
                       bool with_callees);

}  // namespace rsvp
