#pragma once

#include "analysis/profile/outline.h"

// A function's full trees can be larger than the profile's own. These are built only as deep as an outline
// within `limits` shows, and give the same outline. Everything deeper becomes one [trimmed] child.
namespace rsvp {

CallTree shallow_incoming_tree(const CallTree& all, FunctionId function, OutlineLimits limits);
CallTree shallow_outgoing_tree(const CallTree& all, FunctionId function, OutlineLimits limits);

}  // namespace rsvp
