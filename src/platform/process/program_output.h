#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace rsvp {

// What a tool prints. It is named by its path, runs without a shell, and under sudo as the invoking user.
// Nothing if it cannot run, fails, or exceeds the timeout, in which case it is killed.
std::optional<std::string> output_of(const std::vector<std::string>& command, Duration timeout);

}  // namespace rsvp
