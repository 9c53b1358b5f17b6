#pragma once

#include <optional>

#include "platform/process/blocking_call.h"

// Each CPU's folder defines system_call_made_by(), and number_of_call() below.
namespace rsvp {

bool may_block(long number);

// Of a wait to read or write a file with this st_mode.
WaitKind wait_kind_of_file(unsigned mode, bool is_anonymous);

// The call that a thread is in, given the one that is known for the place where it waits.
std::optional<long> number_of_call(long at_site, const Registers& registers);

}  // namespace rsvp
