#pragma once

#include <vector>

#include "analysis/profile/profile.h"

namespace rsvp {

// A function with the library calls that it makes, or all the unnamed code of a module.
struct HotCode {
  FunctionId function;  // Module::unnamed_code for the latter
  Tally tally;
  bool keeps_library_calls = false;  // if not, it has only its calls of system code
  bool is_mostly_in_calls = false;
  std::vector<FunctionId> main_calls;  // the one or two that hold most of the tally, if any do
  FunctionId named_caller;             // of most of the unnamed code, in the same module; may be none
};

// Where a profile's time goes, as the program's author would put it, the heaviest first. A sample counts for
// the innermost function of the program itself, which is the executable and what a JIT has compiled. If that
// has no name or is only main, or there is none, a sample inside a library counts for the library's function.
// System code counts for itself only where the stack has nothing else.
std::vector<HotCode> hot_code(const Snapshot& snapshot, const Profile& profile, std::size_t most);

}  // namespace rsvp
