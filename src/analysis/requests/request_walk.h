#pragma once

#include "analysis/paths/path_walk.h"

namespace rsvp {

// As walk_back(), for a question with a request.
std::vector<PathStep> walk_request(const Snapshot& state, const Timelines& timelines,
                                   const PathQuestion& question);

}  // namespace rsvp
