#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/history/snapshot.h"

namespace rsvp {

// A step that paths have in common. Threads of one pool count as one, under a name without their numbers.
struct ShapeStep {
  std::string thread;
  Activity state = Activity::Unknown;
  WaitKind kind = WaitKind::Unknown;
  Duration mean{};
  StackId stack;  // a typical one; may be none
};

struct PathShape {
  std::vector<ShapeStep> steps;
  std::uint64_t count = 0;
  double share = 0;  // of those that were traced
  Duration median{};
};

struct VaryingStep {
  ShapeStep step;
  double share = 0;  // of the variance of the transactions' lengths
};

struct TransactionSummary {
  std::uint64_t count = 0;
  std::uint64_t traced = 0;  // at high rates, paths are found for only some
  Duration median{};
  Duration p95{};
  Duration p99{};
  Duration longest{};
  std::vector<PathShape> shapes;  // the commonest first
  std::optional<VaryingStep> most_varying;
  std::uint64_t outlier_count = 0;
  // Those that are kept, the slowest first. If none stands out, this has the slowest of all.
  std::vector<std::shared_ptr<const Episode>> outliers;
};

TransactionSummary summarize(const TransactionKind& kind);

}  // namespace rsvp
