#pragma once

#include "analysis/profile/outline.h"

// A function's whole trees can be larger than the profile's own. These stop where an outline within `limits`
// does, and give the same one: all that is further down becomes one [trimmed] child.
namespace rsvp {

CallTree shallow_incoming_tree(const CallTree& all, FunctionId function, OutlineLimits limits);
CallTree shallow_outgoing_tree(const CallTree& all, FunctionId function, OutlineLimits limits);

}  // namespace rsvp
