#pragma once

#include <span>
#include <vector>

#include "analysis/paths/transaction_pairing.h"

namespace rsvp {

// Sums finished transactions into the snapshot's kinds, and keeps the slowest and the latest whole. All are
// counted, but at high rates only some are traced.
class TransactionLedger {
 public:
  void add(std::vector<FinishedTransaction> finished, Snapshot& state, Tracer& tracer);
  void move_stacks(std::vector<TransactionKind>& kinds, const StackMove& move);

 private:
  void add_of_one_kind(std::span<const FinishedTransaction> finished, std::size_t effort_limit,
                       Snapshot& state, Tracer& tracer);

  std::vector<Baseline> next_ordinary_;  // by kind
};

}  // namespace rsvp
