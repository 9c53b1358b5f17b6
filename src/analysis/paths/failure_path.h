#pragma once

#include "analysis/paths/tracer.h"

namespace rsvp {

// A transaction or an input whose end has not been seen.
struct OpenAction {
  std::string name;
  ThreadId thread;
  Timestamp begin;
};

// Fills in the chain that led to the failure at `time`, back to the action that began it if one lies on it.
void trace_failure(Failure& failure, Timestamp time, Timestamp earliest,
                   const std::vector<OpenAction>& actions, Tracer& tracer);

}  // namespace rsvp
