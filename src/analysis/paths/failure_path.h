#pragma once

#include "analysis/paths/episode_builder.h"

namespace rsvp {

// A transaction or an input whose end has not been seen.
struct OpenAction {
  std::string name;
  ThreadId thread;
  Timestamp begin;
};

// Fills in the chain that led to the failure at `time`, back to the action that began it if one lies on it.
void build_failure_episode(Failure& failure, Timestamp time, Timestamp earliest,
                           const std::vector<OpenAction>& actions, EpisodeBuilder& builder);

}  // namespace rsvp
