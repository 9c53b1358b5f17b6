#pragma once

#include "analysis/paths/episode_builder.h"

namespace rsvp {

// A transaction or an input whose end has not been seen.
struct OpenAction {
  std::string name;
  ThreadId thread;
  Timestamp begin;
};

// Traces the path that led to the failure at `time`. It starts at the latest open action on it, if any.
void build_failure_episode(Failure& failure, Timestamp time, Timestamp earliest,
                           const std::vector<OpenAction>& actions, EpisodeBuilder& builder);

}  // namespace rsvp
