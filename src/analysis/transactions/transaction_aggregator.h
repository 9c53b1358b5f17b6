#pragma once

#include <span>
#include <vector>

#include "analysis/transactions/transaction_pairing.h"

namespace rsvp {

// Sums finished transactions into the snapshot's kinds, and keeps the slowest and the latest whole. All are
// counted, but at high rates only some are traced.
class TransactionAggregator {
 public:
  void add(std::vector<FinishedTransaction> finished, Snapshot& state, EpisodeBuilder& builder);
  void move_stacks(std::vector<TransactionKind>& kinds, const StackMove& move);

 private:
  void add_of_one_kind(std::span<const FinishedTransaction> finished, std::size_t effort_limit,
                       Snapshot& state, EpisodeBuilder& builder);

  std::vector<TypicalPath> next_ordinary_;  // by kind
};

}  // namespace rsvp
