#pragma once

#include <string>

#include "analysis/causes/typical_path.h"
#include "analysis/history/snapshot.h"

namespace rsvp {

// Why an episode took longer than ordinary ones. It is computed on demand, since function names arrive late.
struct Cause {
  std::string sentence;  // "71 ms for 16.7: 52 ms more in autosave > compress"
  std::string group;     // the same for episodes with the same cause: "autosave"
  FunctionId function;   // that explains the excess; none if there is too little data
  Duration excess{};     // in that function
  StackId stack;         // the heaviest through it
};

// `expected` is how long it should have taken. `ordinary` may be empty. For an episode that was not late, the
// cause says where its time went.
Cause explain(const Snapshot& snapshot, const Episode& episode, Duration expected,
              const TypicalPath& ordinary);

}  // namespace rsvp
