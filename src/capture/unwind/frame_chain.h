#pragma once

#include <span>
#include <vector>

#include "capture/unwind/unwinder.h"

namespace rsvp {

// Adds the callers of the last frame, which is `at`, from the return addresses of the frame records that its
// frame pointer leads to. It stops at the first function that is not known to have a record of its own, since
// that one's caller would be left out. True if it reaches the thread's entry.
bool add_chained_frames(CodeAddress at, CodeAddress callee, std::span<const Address> chain, CodeLookup& code,
                        std::vector<UnwoundFrame>& frames);

}  // namespace rsvp
