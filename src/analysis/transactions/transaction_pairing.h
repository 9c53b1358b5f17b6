#pragma once

#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "analysis/paths/failure_path.h"

namespace rsvp {

// Ports and event loops have this many each, so that they cannot crowd out the names that the user chose.
inline constexpr std::size_t kMostTransactionKinds = 64;

// None if there is no such kind.
KindId find_kind(const std::vector<TransactionKind>& kinds, const std::string& name,
                 TransactionSource source);
// Adds it unless it is there. The name need not be printable.
KindId add_kind(std::vector<TransactionKind>& kinds, const std::string& raw_name, TransactionSource source);

struct FinishedTransaction {
  KindId kind;
  PathQuestion span;
  bool may_show_handler = false;  // a request that held a thread for long enough to be sampled

  Duration length() const { return span.end - span.begin; }
};

// One that is under way, and that its thread is still working on.
struct UnfinishedTransaction {
  KindId kind;
  ThreadId thread;
  Timestamp begin;
};

// Sorts marks by time, and pairs beginnings with ends, inputs with frames, and hand-offs with callbacks.
class TransactionPairing {
 public:
  using Mark = std::variant<TransactionBegan, TailCalled, TransactionEnded, TransactionsLost, InputSeen,
                            InputWithdrawn, FrameSourceChanged, FrameEnded, FramesLost, HandedOff, TakenUp>;

  struct Opened {
    KindId kind;  // none for a hand-off
    ThreadId thread;
    Timestamp time;
    std::optional<LocationId> caller;
    bool has_tail_called = false;
  };
  struct Key {
    TransactionSource source = TransactionSource::Markers;
    TransactionKey key;
    ProcessId process;  // for markers, since each process chooses its own keys

    auto operator<=>(const Key&) const = default;
  };
  using OpenedByKey = std::map<Key, Opened>;
  // Of one kind on one thread. They are zero if there was none.
  struct LatestMarks {
    Timestamp began;
    Timestamp any;
  };

  // The time from now to the first frame becomes a transaction.
  void note_launch(Timestamp time) { startup_.launched_at = time; }
  // The kind of a start-up that has turned out not to have ended when it was said to. It may be none.
  KindId take_withdrawn_startup() { return std::exchange(startup_.withdrawn, {}); }
  void add(Timestamp time, Mark mark) { marks_.emplace_back(time, std::move(mark)); }

  // Adds new kinds to `kinds`, and counts the unfinished there.
  std::vector<FinishedTransaction> catch_up(Timestamp until, bool is_last, const Snapshot& state,
                                            std::vector<TransactionKind>& kinds, Timelines& timelines);

  std::vector<OpenAction> open_actions(const std::vector<TransactionKind>& kinds) const;

  const OpenedByKey& open() const { return open_; }
  const std::deque<Opened>& inputs() const { return inputs_; }  // that await a frame, oldest first
  LatestMarks latest_marks(KindId kind, ThreadId thread) const;
  Timestamp calls_lost_at() const { return calls_lost_at_; }

 private:
  class Round;

  struct Startup {
    std::optional<Timestamp> launched_at;  // until its end is certain, or may have been missed
    std::uint64_t frames = 0;              // of their present source
    KindId kind;                           // while it has ended, but may yet be withdrawn
    KindId withdrawn;
  };

  std::vector<std::pair<Timestamp, Mark>> marks_;
  OpenedByKey open_;
  std::map<std::pair<ProcessId, HandoffKey>, Opened> handed_off_;
  std::deque<Opened> inputs_;
  std::map<std::pair<ThreadId, KindId>, LatestMarks> latest_marks_;
  Timestamp calls_lost_at_;
  Startup startup_;
};

}  // namespace rsvp
