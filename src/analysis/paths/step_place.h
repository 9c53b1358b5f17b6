#pragma once

#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/paths/episode.h"

namespace rsvp {

// A callee, and how much of its caller's time it holds.
struct CalleeTime {
  FunctionId function;
  Duration time{};
};

// The calls that hold most of a step's time.
struct StepPlace {
  StackId stack;          // none if no function does
  std::size_t depth = 0;  // in functions. What is inlined at the stack's end may lie beyond it
  std::vector<CalleeTime>
      split;  // if most of the time is in named callees of the innermost; the greatest first
};

// It is worked out on demand, since the inlined functions are named late.
StepPlace place_of(const Snapshot& snapshot, const PathStep& step);

}  // namespace rsvp
