#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/causes/typical_path.h"
#include "model/events.h"

namespace rsvp {

struct TransactionStatistics;

// The transactions of one name.
struct TransactionKind {
  std::string name;
  TransactionSource source = TransactionSource::Markers;
  std::uint64_t unfinished = 0;  // they began, and their end was never seen
  std::shared_ptr<const TransactionStatistics> statistics;
  std::shared_ptr<const TypicalPath> ordinary;
  std::vector<std::shared_ptr<const Episode>> kept;  // the slowest and the latest, oldest first
};

// How the target died of a signal.
struct Failure {
  ThreadId thread;
  StackId stack;
  bool inferred = false;  // the stack is the last that was seen, rather than the signal's own
  std::string action;     // the transaction that the path starts in; empty if none is known
  std::shared_ptr<const Episode> episode;
};

}  // namespace rsvp
