#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/transactions/transaction_pairing.h"

namespace rsvp {

// Sums requests by the slice of time in which they ended, for graphs. A request is known to be over only a
// while after its end, so slices stay open for that long.
class RequestRateBuilder {
 public:
  explicit RequestRateBuilder(std::size_t limit) : limit_(limit) {}

  void catch_up(Timestamp until, bool is_last, std::span<const FinishedTransaction> requests,
                PagedVector<RequestRate>& rates);

  // For those that were added, and have turned out to have no known length.
  void take_back(std::span<const FinishedTransaction> requests, PagedVector<RequestRate>& rates);

 private:
  std::size_t limit_;
  std::map<std::pair<Timestamp, KindId>, std::vector<Duration>> open_;
  Timestamp closed_until_;
};

// Slices that end later than this may still be missing.
Timestamp requests_known_until(const Snapshot& snapshot);

// The port or path whose requests took the most time, which among several tiers is the outermost. It may be
// none.
KindId main_request_kind(const Snapshot& snapshot);

}  // namespace rsvp
