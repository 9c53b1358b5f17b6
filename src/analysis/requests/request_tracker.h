#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/requests/outgoing_calls.h"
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

  // What a thread last used a socket for, and when.
  struct Serving {
    RequestRef request;
    Timestamp since;
  };

  std::vector<SocketUse> uses_;
  ConnectionTable accepted_;
  OutgoingCalls calls_;
  std::unordered_map<ThreadId, Serving> serving_;
  std::unordered_map<ObjectId, KindId> kinds_by_server_;
  std::vector<SocketKey> answered_;
  RequestId last_id_{0};
  Timestamp swept_at_;
};

}  // namespace rsvp
