#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "analysis/paths/episode.h"

namespace rsvp {

// The critical paths of ordinary frames or transactions, summed: what a slow one is compared with.
struct TypicalPath {
  std::uint64_t episodes = 0;
  Duration time{};
  std::vector<StackWeight> weights;  // one for each key, sorted by key

  // The spans of the first few episodes, each of which weighs heavily in the mean. without() needs them.
  std::vector<std::pair<Timestamp, Timestamp>> first_spans;

  void add(const Episode& episode);
  // While there are few transactions, a slow one counts as ordinary. It must not be compared with itself.
  TypicalPath without(const Episode& episode) const;
};

std::shared_ptr<const TypicalPath> with_moved_stacks(const TypicalPath& typical, const StackMove& move);

}  // namespace rsvp
