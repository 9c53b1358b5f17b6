#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/requests/connection_table.h"
#include "analysis/transactions/transaction_pairing.h"

namespace rsvp {

// Pairs what requests send to other servers with the replies.
class OutgoingCalls {
 public:
  // Both return the request that the use was for, if that is known. `serving` is what the thread worked on.
  RequestRef send(const SocketUse& use, RequestRef serving, ConnectionTable& accepted);
  RequestRef receive(const SocketUse& use, Timestamp arrived_at, ConnectionTable& accepted,
                     Timelines& timelines);

  // Forgets the calls of requests that are over.
  void sweep(ConnectionTable& accepted);

 private:
  struct SentCall {
    RequestRef request;
    ThreadId sender;
    Timestamp sent_at;
  };
  // A connection that the server has made. Several requests can have calls under way on it.
  struct Outgoing {
    std::vector<SentCall> calls;
    SocketUse::Kind last_use = SocketUse::Kind::Read;
  };

  std::unordered_map<SocketKey, Outgoing> outgoing_;
};

}  // namespace rsvp
