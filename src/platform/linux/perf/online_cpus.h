#pragma once

#include <set>

namespace rsvp {

// The numbers of the CPUs that can run a thread now. They need not start at zero, and can have gaps.
std::set<int> online_cpus();

}  // namespace rsvp
