#pragma once

#include <vector>

#include "analysis/comparison/comparison.h"

namespace rsvp {

// A part of a program whose work does not go with the comparison's unit, so that it would seem to have
// changed whenever there is more or less of that:
//
//   part                                   its own unit
//   what runs before the first frame       the run
//   a light thread that does not draw      the second
//   one kind among calls of another mix    a call of that kind
//
// A function that lies in such a part on both sides counts as changed only if it has in the part's unit too.
struct OwnUnit {
  // They select the part. There are none if any function may be in it.
  std::optional<Query> query_before;
  std::optional<Query> query_now;
  double before = 1;
  double now = 1;
};

std::vector<OwnUnit> own_units(const Snapshot& pinned, const Snapshot& snapshot, const Query& query,
                               const Comparison& comparison);

}  // namespace rsvp
