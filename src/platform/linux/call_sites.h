#pragma once

#include <optional>

#include "platform/process/blocking_call.h"

// Each CPU's folder defines is_in_system_call() and system_call_made_by(), and number_of_call() below.
namespace rsvp {

bool may_block(long number);

// The call that a thread is in, given the one that is known for the place where it waits.
std::optional<long> number_of_call(long at_site, const Registers& registers);

}  // namespace rsvp
