#pragma once

#include "app/cli/option_list.h"

namespace rsvp {

// The options for frames, transactions and inputs.
void add_frame_options(OptionList& list, Options& options);
// Once they are parsed. Throws UsageError.
void check_frame_options(Options& options);

}  // namespace rsvp
