#pragma once

#include <deque>
#include <map>
#include <variant>
#include <vector>

#include "analysis/paths/failure_path.h"

namespace rsvp {

// An index into the snapshot's transactions.
using KindId = Id<struct KindTag>;

struct FinishedTransaction {
  KindId kind;
  PathQuestion span;

  Duration length() const { return span.end - span.begin; }
};

// Sorts marks by time, and pairs beginnings with ends, inputs with frames, and hand-offs with callbacks.
class TransactionPairing {
 public:
  using Mark = std::variant<TransactionBegan, TransactionEnded, TransactionsLost, InputSeen, FrameEnded,
                            FramesLost, HandedOff, TakenUp>;

  void add(Timestamp time, Mark mark) { marks_.emplace_back(time, std::move(mark)); }

  // Adds new kinds to `kinds`, and counts the unfinished there.
  std::vector<FinishedTransaction> catch_up(Timestamp until, bool is_last,
                                            std::vector<TransactionKind>& kinds, Timelines& timelines);

  std::vector<OpenAction> open_actions(const std::vector<TransactionKind>& kinds) const;

 private:
  struct Opened {
    KindId kind;  // none for a hand-off
    ThreadId thread;
    Timestamp time;
  };
  class Round;

  std::vector<std::pair<Timestamp, Mark>> marks_;
  std::map<std::pair<TransactionSource, TransactionKey>, Opened> open_;
  std::map<HandoffKey, Opened> handed_off_;
  std::deque<Opened> inputs_;
};

}  // namespace rsvp
