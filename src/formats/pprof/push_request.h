#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analysis/profile/query.h"

namespace rsvp {

using PushLabels = std::vector<std::pair<std::string, std::string>>;

// The body of a call of Pyroscope's push.v1.PusherService/Push: one series, with the CPU profile that the
// query selects. `id` is a UUID.
std::string push_request(const Snapshot& snapshot, const Query& query, const PushLabels& labels,
                         const std::string& id);

}  // namespace rsvp
