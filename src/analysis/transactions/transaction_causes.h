#pragma once

#include <string>
#include <vector>

#include "analysis/causes/cause.h"
#include "analysis/requests/handlers.h"
#include "analysis/transactions/transactions.h"

// Why transactions were slow or have not ended, the same in the window and in reports.
namespace rsvp {

// The kept outliers that have one cause.
struct OutlierGroup {
  struct Member {
    std::shared_ptr<const Episode> episode;
    Cause cause;
  };

  std::string name;
  Duration cost{};              // by how much they exceed the median, in all
  std::vector<Member> members;  // the slowest first
};

// Of a finished one.
Cause explain(const Snapshot& snapshot, const TransactionKind& kind, const Episode& episode);

// The costliest first.
std::vector<OutlierGroup> outlier_groups(const Snapshot& snapshot, const TransactionKind& kind,
                                         const TransactionSummary& summary);

// "7 outliers", with how many of them are explained if not all are.
std::string outliers_text(const TransactionSummary& summary);
// "3 outliers lost 312 ms to rebuild_index".
std::string cost_text(const OutlierGroup& group);
// "52% of the variance in length comes from indexer, running in rebuild_index".
std::string varying_text(const Snapshot& snapshot, const VaryingStep& varying);
// "2 with no end seen", or nothing. Those that are still open are left out.
std::string unfinished_text(const TransactionKind& kind);
// "Transaction handle", "Requests to port 80" or "Turns of the event loop of node".
std::string title_of(const TransactionKind& kind);
// "handle", "A request to port 80" or "A turn of the event loop of node".
std::string one_of(const TransactionKind& kind);
// "keysCommand: 12 requests, median 130 ms, p99 141 ms".
std::string handler_text(const Snapshot& snapshot, const Handler& handler);
// "pipelined or multiplexed".
std::string_view name_of(Untimed reason);
// "not timed: 40 pipelined or multiplexed, 2 unanswered", or nothing.
std::string untimed_text(const TransactionKind& kind);
// "600 finished, 1 still open, 2 with no end seen".
std::string counts_text(const TransactionKind& kind, const TransactionSummary& summary);

// "handle has been open for 2.9 s on thread worker (4242)".
std::string open_text(const Snapshot& snapshot, const TransactionKind& kind, const OpenTransaction& open);
// "2.9 s", or "at least 2.9 s".
std::string age_text(const OpenTransaction& open);
// Its sentence says where the time has gone: "waiting (lock or condition) in lookup > pthread_mutex_lock".
Cause explain(const Snapshot& snapshot, const TransactionKind& kind, const OpenTransaction& open);

// Runnable time has no code to show, so any other step of at least a fifth of the episode comes first.
std::size_t main_step_of(const Episode& episode);

}  // namespace rsvp
