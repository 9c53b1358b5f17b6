#pragma once

#include <string>

#include "analysis/causes/typical_path.h"
#include "analysis/history/snapshot.h"

namespace rsvp {

// Why an episode took longer than ordinary ones. It is computed on demand, since function names arrive late.
struct Cause {
  std::string sentence;       // "71 ms (expected 16.7): 52 ms more in autosave > compress"
  std::string group;          // the same for episodes with the same cause: "autosave"
  FunctionId function;        // that explains the excess; none if there is too little data
  Duration excess{};          // in that function
  StackId stack;              // the heaviest through it
  FunctionId group_function;  // that the group is named for, if any
};

// As a group is called.
std::string group_name(const Snapshot& snapshot, FunctionId function);

// What is known of an episode besides its path.
struct FrameFacts {
  std::uint32_t frames = 1;
  Duration overrun{};  // of the pacing wait, which has been taken out of the episode's steps
  bool is_doubtful = false;
  bool is_only_one = false;  // of its kind, so that no length is usual
};

// `expected` is how long it should have taken. `ordinary` may be empty. For an episode that was not late, the
// cause says where its time went.
Cause explain(const Snapshot& snapshot, const Episode& episode, Duration expected,
              const TypicalPath& ordinary, const FrameFacts& facts = {});

}  // namespace rsvp
