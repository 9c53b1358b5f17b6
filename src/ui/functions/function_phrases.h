#pragma once

#include "ui/functions/profile_view.h"
#include "ui/toolkit/parts.h"

// Phrases that the list, the trees and the flame graph share.
namespace rsvp::ui {

bool is_kernel_function(const Snapshot& snapshot, FunctionId function);

// " [k]" for the kernel's, and otherwise nothing.
Phrase kernel_mark(const Snapshot& snapshot, FunctionId function);

// Its name within `columns`, and then its module as an optional part of `module_rank`.
Phrase function_title(const Snapshot& snapshot, FunctionId function, int columns, int module_rank);

// In percentage points, and faint within noise.
Phrase change_phrase(const std::optional<Change>& change);

// "was 2.8%, +10.1".
Phrase former_amount_phrase(const Change& change, const Comparison& comparison);

// "1 sample", "259 own faults", "4.2 ms", "4.2 ms own time".
Phrase amount_phrase(const ProfileView& profile, const Tally& tally, std::string_view adjective = "");

}  // namespace rsvp::ui
