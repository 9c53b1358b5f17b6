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
// Zero if none has finished.
Duration median_of(const TransactionKind& kind);

// Those that the user asked for come first, so that they keep their places. Start-up, requests and event
// loops follow, the last two by their longest.
std::vector<const TransactionKind*> kinds_in_order(const Snapshot& snapshot);

struct OpenEntry {
  std::size_t kind = 0;
  const OpenTransaction* open = nullptr;
  bool is_overdue = false;  // it would be an outlier if it ended now, or none of its name has ever ended
};

// Those of all kinds: the overdue ones first, and then by age.
std::vector<OpenEntry> open_transactions(const Snapshot& snapshot);

}  // namespace rsvp
