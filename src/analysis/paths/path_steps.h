#pragma once

#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/paths/episode.h"

namespace rsvp {

// A thread that never switches has no timeline, but its samples show that it ran.
inline Activity activity_given_samples(Activity activity, Duration length, Duration sampled) {
  return activity == Activity::Unknown && sampled >= length - length / 5 ? Activity::Running : activity;
}

// Leaves one weight for each key, the heaviest first.
void sum_weights(std::vector<StackWeight>& weights);

// A walk has a piece for each switch, often thousands. This weighs them, and joins them into a few dozen
// steps that still tile the span.
std::vector<PathStep> steps_from(const Snapshot& state, std::vector<PathStep> pieces);

// The steps worth showing: all but those under both 1 ms and 1% of the episode. Before a crash the order
// matters more than the time, so the first step, the last and each change of thread stay too.
inline std::vector<std::size_t> notable_steps(const Episode& episode, bool ends_in_crash) {
  const Duration least = std::min<Duration>(std::chrono::milliseconds(1), episode.length() / 100);
  std::vector<std::size_t> notable;
  for (std::size_t i = 0; i < episode.path.size(); ++i) {
    const PathStep& step = episode.path[i];
    const bool is_a_link = i == 0 || i + 1 == episode.path.size() || step.link != PathStep::Link::SameThread;
    if (step.length() >= least || (ends_in_crash && is_a_link)) notable.push_back(i);
  }
  return notable;
}

}  // namespace rsvp
