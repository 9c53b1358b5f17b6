#pragma once

#include <string>

#include "analysis/causes/typical_path.h"
#include "analysis/history/snapshot.h"

namespace rsvp {

// Why an episode took longer than ordinary ones. It is worked out when asked for, since names arrive late.
struct Cause {
  std::string sentence;  // "71 ms for 16.7: 52 ms more in autosave > compress"
  std::string group;     // the same for episodes with the same cause: "autosave"
  FunctionId function;   // that explains the excess; none if there is too little to tell
  Duration excess{};     // in that function
  StackId stack;         // the heaviest through it
};

// `expected` is what it should have taken. The baseline may be empty. For an episode that took no longer,
// the cause says where its time went.
Cause explain(const Snapshot& snapshot, const Episode& episode, Duration expected,
              const TypicalPath& ordinary);

}  // namespace rsvp
