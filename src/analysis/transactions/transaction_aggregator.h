#pragma once

#include <span>
#include <vector>

#include "analysis/history/history_limits.h"
#include "analysis/transactions/transaction_pairing.h"
#include "base/latest.h"

namespace rsvp {

// Sums finished transactions into the snapshot's kinds, and keeps the slowest and the latest whole. All are
// counted, but at high rates only some are traced.
class TransactionAggregator {
 public:
  TransactionAggregator(std::size_t kept_spans, TracingLimits limits) : spans_{kept_spans}, limits_(limits) {}

  const Latest<FinishedTransaction>& spans() const { return spans_; }
  void add(std::vector<FinishedTransaction> finished, const Snapshot& state,
           std::vector<TransactionKind>& kinds, EpisodeBuilder& builder);
  // Those of that kind were added in error, and count as one that is unfinished until the next is added.
  void withdraw(KindId id, std::vector<TransactionKind>& kinds);
  void move_stacks(std::vector<TransactionKind>& kinds, const StackMove& move);

 private:
  void add_of_one_kind(std::span<const FinishedTransaction> finished, std::size_t effort_limit,
                       const Snapshot& state, std::vector<TransactionKind>& kinds, EpisodeBuilder& builder);

  Latest<FinishedTransaction> spans_;
  TracingLimits limits_;
  std::vector<TypicalPath> next_ordinary_;  // by kind
};

// For those that were added, and have turned out to have no known length.
void take_back(std::vector<FinishedTransaction> transactions, std::vector<TransactionKind>& kinds);

}  // namespace rsvp
