#pragma once

#include "app/cli/option_list.h"

// --watch, --push and --check.
namespace rsvp {

void add_unattended_options(CLI::App& app, OptionList& list, Options& options);
// Once all others are known. It picks the default rate too. Throws UsageError.
void check_unattended_options(const CLI::App& app, Options& options);

}  // namespace rsvp
