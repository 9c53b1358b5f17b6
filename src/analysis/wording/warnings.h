#pragma once

#include <string_view>
#include <vector>

#include "analysis/profile/profile.h"
#include "model/warn.h"

namespace rsvp {

// Whatever recommends ptrace says this too.
inline constexpr std::string_view kPtraceRisk =
    "its stops can cut short the program's reads, writes and waits, or kill it under seccomp";

// Capture's warnings that bear on the profile, and those that follow from it. docs/reference/warnings.md
// explains each.
std::vector<Warning> warnings_for(const Snapshot& snapshot, const Profile& profile);

// Whether they say the same, but for figures that change as the run goes on.
bool is_same_warning(const Warning& one, const Warning& other);

// Whether capture has given it, and not withdrawn it.
bool has_warning(const Snapshot& snapshot, WarningCode code);

// Whether it concerns a single pause of the target, and so soon goes stale.
bool is_about_a_pause(const Warning& warning);

// For the names in a query that match nothing.
std::vector<Warning> unmatched_names(const Snapshot& snapshot, const Query& query);

// Why there are no network figures.
Warning no_network_figures(const Sampling& sampling, bool is_recording);

// For a function none of whose samples has a line.
std::string no_line_information(const Snapshot& snapshot, FunctionId function);

// Adds one for each port or path where a notable share of the traffic is not timed.
void warn_of_untimed_requests(const Snapshot& snapshot, std::vector<Warning>& warnings);

}  // namespace rsvp
