#pragma once

#include <optional>
#include <string>

#include "analysis/profile/profile.h"

// Why code lacks names, callers or lines, and the cure. Both depend on what made the code: a compiler, or one
// of the runtimes. A cure that the profile shows to be in use already is not offered.
namespace rsvp {

// For a profile with incomplete stacks. It is about the place where most of them end.
std::string advice_on_incomplete_stacks(const Snapshot& snapshot, const Profile& profile);

// For a module with unnamed code in the profile.
std::string advice_on_unnamed_code(const Snapshot& snapshot, const Profile& profile, ModuleId module);

// The part of a profile that runs Python functions, if only their interpreter shows in its stacks.
struct HiddenPython {
  Tally tally;
  std::string advice;
};
std::optional<HiddenPython> hidden_python(const Snapshot& snapshot, const Profile& profile);

// Nothing unless the stack of a crash lacks its Python functions.
std::optional<std::string> advice_on_python_in_crash(const Snapshot& snapshot);

// For a file that has no line information.
std::string_view advice_on_lines(const Snapshot& snapshot, ModuleId module);

}  // namespace rsvp
