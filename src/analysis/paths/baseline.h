#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "analysis/paths/episode.h"

namespace rsvp {

// The critical paths of ordinary frames or transactions, summed: what a slow one is compared with.
struct Baseline {
  std::uint64_t episodes = 0;
  Duration time{};
  std::vector<StackWeight> weights;  // one for each thread, stack, activity and kind

  void add(const Episode& episode);
};

std::shared_ptr<const Baseline> with_moved_stacks(const Baseline& baseline, const StackMove& move);

}  // namespace rsvp
