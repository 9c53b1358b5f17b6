#pragma once

#include <vector>

#include "formats/checks.h"

namespace rsvp {

// rsvp's exit status.
enum class Outcome : std::uint8_t { Done = 0, Failed = 1, WrongUsage = 2, CheckFailed = 3 };

// Tells the user of each check that has failed.
Outcome outcome_of(bool succeeded, const std::vector<CheckResult>& checks = {});

}  // namespace rsvp
