#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "analysis/requests/outgoing_calls.h"
#include "analysis/requests/serving_threads.h"
#include "analysis/transactions/transaction_pairing.h"

namespace rsvp {

// Finds requests in the uses of sockets. On an accepted socket, one runs from the arrival of its first bytes
// to the last write before the next read. docs/reference/requests.md has the rules for what does not fit
// that.
//
// It also notes in the timelines which request each use was for, and which calls a request made to other
// servers. The paths are traced from those.
class RequestTracker {
 public:
  void add(const SocketUse& use) { uses_.push_back(use); }

  struct Found {
    std::vector<FinishedTransaction> finished;
    std::vector<FinishedTransaction> withdrawn;  // of these, or of earlier ones
    std::vector<UnfinishedTransaction> unfinished;
    bool has_gap = false;
  };
  // Adds new kinds to `kinds`, and counts there what is not timed.
  Found catch_up(Timestamp until, bool is_last, const Snapshot& state, std::vector<TransactionKind>& kinds,
                 Timelines& timelines);

 private:
  class Round;

  struct Suspect {
    SocketKey socket;
    FinishedTransaction request;
  };

  std::vector<SocketUse> uses_;
  ConnectionTable accepted_;
  OutgoingCalls calls_;
  ServingByThread serving_;
  std::unordered_map<ObjectId, KindId> kinds_by_server_;
  std::vector<SocketKey> answered_;
  std::deque<Suspect> suspects_;  // the latest that were timed, though they may have been multiplexed
  RequestId last_id_{0};
  Timestamp swept_at_;
  Timestamp lost_at_;
};

}  // namespace rsvp
