#pragma once

#include "ui/code/code_state.h"
#include "ui/code/code_store.h"

namespace rsvp::ui {

// The function's lines, whose costs sum to its total, and then the hot lines of the code inlined into it.
CodeListing make_source_listing(const Snapshot& snapshot, const Profile& profile, FunctionId function,
                                SourceLayout layout, CodeStore& store);

}  // namespace rsvp::ui
