#pragma once

#include "ui/code/code_store.h"

namespace rsvp::ui {

// The instructions of the function, or of the one that holds most of its inlined time, with the function's
// samples. Without the binary it lists the sampled addresses. The costs sum to the function's total.
CodeListing make_instruction_listing(const Snapshot& snapshot, const Profile& profile, FunctionId function,
                                     CodeStore& store);

}  // namespace rsvp::ui
