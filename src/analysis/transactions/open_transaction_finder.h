#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/transactions/transaction_pairing.h"

namespace rsvp {

// Lists in each kind the transactions that have been under way for a while.
//
// A beginning without an end is not proof of that: a call may have been left by an exception or longjmp, or
// have returned where no probe was. So a function's call counts only while its thread's stack shows it. The
// same stack reveals a call whose beginning was never seen, such as one that hung before rsvp attached.
class OpenTransactionFinder {
 public:
  void add(Timestamp time, const FunctionWatched& function);
  void forget(ProcessId process);

  // Call after `pairing` has caught up to the same time. `others` are those that it does not know of.
  void catch_up(bool is_last, const Snapshot& state, const Timelines& timelines,
                const TransactionPairing& pairing, std::span<const UnfinishedTransaction> others,
                std::vector<TransactionKind>& kinds, EpisodeBuilder& builder);

  // Call when the run's last process has ended, which may be after the last catch-up.
  void note_exit(const ExitStatus& exit, std::vector<TransactionKind>& kinds);

  void move_stacks(std::vector<TransactionKind>& kinds, const StackMove& move);

 private:
  // One function in one process.
  struct Function {
    std::vector<LocationId> entries;
    std::optional<Timestamp> probed_since;
    // For the threads that are in a call whose beginning was not seen: since when they are known to be.
    std::map<ThreadId, Timestamp> seen_since;
  };
  struct CutOff {
    KindId kind;
    OpenTransaction open;
  };
  class Round;

  void note_samples(const Snapshot& state);
  static void trace(OpenTransaction& open, Timestamp now, EpisodeBuilder& builder);

  std::map<std::string, std::map<ProcessId, Function>> functions_;  // by name
  std::unordered_map<ThreadId, Timestamp> sampled_at_;
  Timestamp samples_read_until_;
  std::map<EpisodeId, Timestamp> retrace_at_;
  std::vector<CutOff> cut_off_;  // those whose threads have just ended, perhaps with the whole process
};

}  // namespace rsvp
