#pragma once

#include <string_view>

#include "symbols/code_names.h"

namespace rsvp {

// The function that a runtime lists under this name. Runtimes list a function again for each of their
// compilers, with a mark for that tier, and all of these get one identity.
NamedFrame frame_of_jit_name(std::string_view listed);

}  // namespace rsvp
