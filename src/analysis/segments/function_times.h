#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/history/time_range.h"

namespace rsvp {

// When some functions were on a running thread's stack, however briefly and however deep.
class FunctionTimes {
 public:
  // `wanted` is by FunctionId.
  FunctionTimes(std::shared_ptr<const Snapshot> snapshot, const std::vector<bool>& wanted);

  // For each of the threads, in order of time. Times that are less than a grain apart are joined. The first
  // read at a coarse grain goes through all samples, so only one thread may read.
  std::vector<std::vector<TimeRange>> read(std::span<const ThreadId> threads, const TimeRange& range,
                                           Duration grain) const;

 private:
  // A thread ran one of them in the grain of the finest level that ends at `time`.
  struct Cell {
    Timestamp time;
    ThreadId thread;
  };

  std::vector<Cell> find_cells() const;

  std::shared_ptr<const Snapshot> snapshot_;
  std::vector<std::uint8_t> has_one_;  // by StackId
  mutable std::optional<std::vector<Cell>> cells_;
};

}  // namespace rsvp
