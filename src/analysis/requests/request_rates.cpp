#include "analysis/requests/request_rates.h"

#include <algorithm>

#include "analysis/requests/request.h"
#include "analysis/transactions/transaction_statistics.h"

namespace rsvp {
namespace {

Timestamp start_of_slice(Timestamp time) {
  return time - time.time_since_epoch() % RequestRate::kSlice;
}

}  // namespace

void RequestRateBuilder::catch_up(Timestamp until, bool is_last,
                                  std::span<const FinishedTransaction> requests,
                                  PagedVector<RequestRate>& rates) {
  auto slice = open_.end();
  for (const FinishedTransaction& request : requests) {
    const std::pair key(std::max(closed_until_, start_of_slice(request.span.end)) + RequestRate::kSlice,
                        request.kind);
    if (slice == open_.end() || slice->first != key) slice = open_.try_emplace(key).first;
    slice->second.push_back(request.length());
  }
  closed_until_ = start_of_slice(until - kQuietTime);
  for (; !open_.empty() && (is_last || open_.begin()->first.first <= closed_until_);
       open_.erase(open_.begin())) {
    auto& [key, lengths] = *open_.begin();
    const auto middle = lengths.begin() + (std::ssize(lengths) - 1) / 2;
    std::ranges::nth_element(lengths, middle);
    rates.push_back({key.first, key.second, static_cast<std::uint32_t>(lengths.size()), *middle,
                     std::ranges::max(lengths)});
  }
  while (rates.size() >= limit_ + PagedVector<RequestRate>::kPageSize) rates.drop_first_page();
}

void RequestRateBuilder::take_back(std::span<const FinishedTransaction> requests,
                                   PagedVector<RequestRate>& rates) {
  for (const FinishedTransaction& request : requests) {
    // One that was known to be over only late is in a later slice than its end.
    const Timestamp until = start_of_slice(request.span.end) + RequestRate::kSlice;
    if (!rates.empty() && until < rates.front().until) continue;
    std::size_t i = rates.partition_point([until](const RequestRate& each) { return each.until < until; });
    while (i < rates.size() &&
           (rates[i].kind != request.kind || rates[i].count == 0 || rates[i].longest < request.length()))
      ++i;
    if (i < rates.size()) {
      --rates.edit(i).count;
      rates.edit(i).has_lengths = false;
      continue;
    }
    for (auto slice = open_.lower_bound({until, request.kind}); slice != open_.end(); ++slice) {
      std::vector<Duration>& lengths = slice->second;
      const auto length = std::ranges::find(lengths, request.length());
      if (slice->first.second != request.kind || length == lengths.end()) continue;
      lengths.erase(length);
      if (lengths.empty()) open_.erase(slice);
      break;
    }
  }
}

Timestamp requests_known_until(const Snapshot& snapshot) {
  const Timestamp closed = start_of_slice(snapshot.caught_up_at - kQuietTime);
  return snapshot.request_rates.empty() ? closed : std::max(closed, snapshot.request_rates.back().until);
}

KindId main_request_kind(const Snapshot& snapshot) {
  KindId main;
  double most = -1;
  for (std::size_t i = 0; i < snapshot.transactions.size(); ++i) {
    const TransactionKind& kind = snapshot.transactions[i];
    if (kind.source != TransactionSource::Socket || !kind.statistics) continue;
    const LengthHistogram& lengths = kind.statistics->lengths;
    const double seconds = to_seconds(lengths.mean_of_longest(1)) * static_cast<double>(lengths.count());
    if (seconds > most) main = KindId::at(i);
    most = std::max(most, seconds);
  }
  return main;
}

}  // namespace rsvp
