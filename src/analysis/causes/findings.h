#pragma once

#include <string>
#include <vector>

#include "analysis/causes/typical_path.h"
#include "analysis/history/snapshot.h"
#include "analysis/paths/step_place.h"

namespace rsvp {

// One way in which an episode's path took longer than ordinary ones.
struct Finding {
  enum class Kind : std::uint8_t {
    Running,
    Blocked,
    Runnable,
    Unsampled,  // running, but no sample shows where
    Unseen,     // not even the thread's state is known
  };

  Kind kind = Kind::Running;
  Duration excess{};
  std::uint64_t samples = 0;
  FunctionId function;
  std::string place;  // empty if no function is known
  FunctionId group;
  std::vector<CalleeTime> split;
  StackId stack;
  WaitKind wait = WaitKind::Unknown;
  std::vector<Duration> by_step;  // its time in each step of the path
};

// The greatest first.
std::vector<Finding> findings_in(const Snapshot& snapshot, const Episode& traced,
                                 const TypicalPath& ordinary);

}  // namespace rsvp
