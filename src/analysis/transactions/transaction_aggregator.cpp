#include "analysis/transactions/transaction_aggregator.h"

#include <algorithm>

#include "analysis/requests/handlers.h"
#include "analysis/requests/thread_work.h"
#include "analysis/transactions/transaction_statistics.h"

namespace rsvp {
namespace {

// At each catch-up, for all kinds.
constexpr std::size_t kMostEffort = 40'000;

constexpr std::size_t kSlowestTransactions = 16;
constexpr std::size_t kMostKeptOfOneIncident = 3;
constexpr std::uint64_t kOrdinaryTransactions = 512;
constexpr Duration kIdleAfterInput = std::chrono::milliseconds(250);

// The program went back to waiting for events without drawing, so the frame shows some later input.
bool drew_nothing(const FinishedTransaction& input, const EpisodeBuilder& builder) {
  if (input.length() < kIdleAfterInput) return false;
  return std::ranges::any_of(builder.walk(input.span), [&](const PathStep& piece) {
    return piece.state == Activity::Waiting && piece.kind == WaitKind::Event &&
           piece.length() >= kIdleAfterInput &&
           (piece.thread == input.span.origin || piece.thread == input.span.thread);
  });
}

// The indices of those that are among the slowest so far. One slow request delays all that queue behind it,
// and only a few of those are taken, or they would crowd out every other incident.
std::vector<std::size_t> slowest_among(const TransactionKind& kind,
                                       std::span<const FinishedTransaction> finished) {
  std::vector<PathQuestion> taken;
  taken.reserve(kind.kept.size() + kSlowestTransactions);
  for (const auto& episode : kind.kept) taken.push_back({episode->thread, episode->begin, episode->end});
  const auto count_taken = [&](auto test) {
    return static_cast<std::size_t>(std::ranges::count_if(taken, test));
  };
  const auto length_of = [](const PathQuestion& span) { return span.end - span.begin; };
  std::ranges::sort(taken, std::greater{}, length_of);
  const Duration least =
      taken.size() < kSlowestTransactions ? Duration::min() : length_of(taken[kSlowestTransactions - 1]);

  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < finished.size(); ++i) {
    if (finished[i].length() > least) candidates.push_back(i);
  }
  std::ranges::stable_sort(candidates, std::greater{}, [&](std::size_t i) { return finished[i].length(); });
  std::vector<std::size_t> slowest;
  for (const std::size_t i : candidates) {
    const PathQuestion& span = finished[i].span;
    if (count_taken([&](const PathQuestion& other) { return length_of(other) >= length_of(span); }) >=
        kSlowestTransactions)
      break;
    const Timestamp middle = span.begin + length_of(span) / 2;
    const auto is_beside = [&](const PathQuestion& other) {
      return other.thread == span.thread && other.begin <= middle && middle < other.end;
    };
    if (span.request && !finished[i].may_show_handler && count_taken(is_beside) >= kMostKeptOfOneIncident)
      continue;
    taken.push_back(span);
    slowest.push_back(i);
  }
  std::ranges::sort(slowest);
  return slowest;
}

void add_longest_over(Duration limit, std::size_t most, std::span<const FinishedTransaction> finished,
                      std::vector<std::size_t>& indices) {
  std::vector<std::size_t> late;
  for (std::size_t i = 0; most > 0 && i < finished.size(); ++i) {
    if (finished[i].length() > limit) late.push_back(i);
  }
  std::ranges::stable_sort(late, std::greater{}, [&](std::size_t i) { return finished[i].length(); });
  late.resize(std::min(late.size(), most));
  indices.insert(indices.end(), late.begin(), late.end());
  std::ranges::sort(indices);
}

void keep_slowest_and_latest(std::vector<std::shared_ptr<const Episode>>& kept, std::size_t latest) {
  std::ranges::stable_sort(kept, std::greater{}, &Episode::length);
  if (kept.size() > kSlowestTransactions + latest) {
    std::ranges::sort(kept.begin() + kSlowestTransactions, kept.end(), std::greater{}, &Episode::end);
    kept.resize(kSlowestTransactions + latest);
  }
  std::ranges::sort(kept, {}, [](const auto& episode) { return std::pair(episode->end, episode->id); });
}

// Picks by hash, since every nth could fall in step with a pattern in the program.
bool is_picked(std::uint64_t number, std::size_t one_in) {
  return (number * 0x9e3779b97f4a7c15U >> 32U) * one_in >> 32U == 0;
}

template <class Visit>
void for_each_kind(std::vector<FinishedTransaction>& transactions, Visit visit) {
  if (!std::ranges::is_sorted(transactions, {}, &FinishedTransaction::kind))
    std::ranges::stable_sort(transactions, {}, &FinishedTransaction::kind);
  for (auto begin = transactions.begin(); begin != transactions.end();) {
    const auto end = std::ranges::upper_bound(transactions, begin->kind, {}, &FinishedTransaction::kind);
    visit(std::span<const FinishedTransaction>(begin, end));
    begin = end;
  }
}

void take_back_of_one_kind(std::span<const FinishedTransaction> transactions, TransactionKind& kind) {
  if (!kind.statistics) return;
  // The sums of the paths cannot give one back, so they start anew if these would weigh in them.
  const TransactionStatistics& old = *kind.statistics;
  const bool are_many = transactions.size() > std::max<std::size_t>(1, old.lengths.count() / 20);
  auto sums = std::make_shared<TransactionStatistics>(
      are_many ? TransactionStatistics{old.lengths, old.longest, old.span} : old);
  for (const FinishedTransaction& transaction : transactions) {
    sums->lengths.remove(transaction.length());
    std::erase_if(kind.kept, [&](const auto& episode) {
      return episode->begin == transaction.span.begin && episode->end == transaction.span.end;
    });
  }
  sums->traced = std::min(sums->traced, sums->lengths.count());
  if (std::ranges::count(transactions, sums->longest, &FinishedTransaction::length) > 0)
    sums->longest = sums->lengths.quantile(1);
  kind.statistics = sums->lengths.count() > 0 ? std::move(sums) : nullptr;
}

}  // namespace

void TransactionAggregator::add(std::vector<FinishedTransaction> finished, const Snapshot& state,
                                std::vector<TransactionKind>& kinds, EpisodeBuilder& builder) {
  next_ordinary_.resize(kinds.size());
  std::erase_if(finished, [&](const FinishedTransaction& transaction) {
    TransactionKind& kind = kinds[transaction.kind.value];
    if (kind.source != TransactionSource::Input || !drew_nothing(transaction, builder)) return false;
    ++kind.unfinished;
    return true;
  });
  for (const FinishedTransaction& transaction : finished) {
    TransactionKind& kind = kinds[transaction.kind.value];
    if (kind.source != TransactionSource::EventLoop || transaction.length() > kShortestStall)
      spans_.add(transaction);
    const PathQuestion& span = transaction.span;
    // Other requests may have allocated on its thread meanwhile.
    if (!kind.is_automatic()) kind.allocated.add(state.heap, span.begin, span.end, span.thread, span.origin);
  }
  for_each_kind(finished, [&](std::span<const FinishedTransaction> alike) {
    add_of_one_kind(alike, builder.effort() + kMostEffort / kinds.size(), state, kinds, builder);
  });
}

void TransactionAggregator::add_of_one_kind(std::span<const FinishedTransaction> finished,
                                            std::size_t effort_limit, const Snapshot& state,
                                            std::vector<TransactionKind>& kinds, EpisodeBuilder& builder) {
  TransactionKind& kind = kinds[finished.front().kind.value];
  TypicalPath& ordinary = next_ordinary_[finished.front().kind.value];
  if (kind.source == TransactionSource::Startup) kind.unfinished = 0;
  auto sums = kind.statistics ? std::make_shared<TransactionStatistics>(*kind.statistics)
                              : std::make_shared<TransactionStatistics>();
  std::uint64_t number = sums->lengths.count();
  for (const FinishedTransaction& transaction : finished) {
    sums->add_length(transaction.length());
    sums->span = extended(sums->span, {transaction.span.begin, transaction.span.end});
  }
  const Duration fence = sums->fence();
  std::vector<std::size_t> slowest = slowest_among(kind, finished);
  add_longest_over(limits_.late_over.value_or(std::max(fence, kShortestStall)), limits_.late_in_a_round,
                   finished, slowest);
  // Of requests and turns, which come by the thousand, only the longest is worth keeping among the latest.
  const std::size_t most_latest = kind.is_automatic() ? 0 : limits_.kept_in_a_round;
  const auto* longest =
      most_latest == 0 ? &*std::ranges::max_element(finished, {}, &FinishedTransaction::length) : nullptr;
  const std::size_t one_in = (finished.size() + limits_.traced_in_a_round - 1) / limits_.traced_in_a_round;

  std::size_t latest = 0;
  for (std::size_t i = finished.size(); i-- > 0;) {
    const bool is_slow = std::ranges::binary_search(slowest, i) || &finished[i] == longest;
    const bool is_sampled = is_picked(number++, one_in) && builder.effort() < effort_limit;
    const bool may_show_handler = finished[i].may_show_handler && builder.effort() < effort_limit;
    if (!is_slow && !is_sampled && !may_show_handler) continue;
    Episode episode = builder.trace(finished[i].span);
    if (finished[i].may_show_handler) {
      const StackId idle_in = idle_stack_before(state, builder.timelines(), finished[i].span);
      if (const MainStack main = main_stack_of(state, episode, finished[i].span, idle_in); main.stack)
        sums->add_main_stack(main, episode.length());
    }
    if (!is_slow && !is_sampled) continue;
    if (is_sampled) sums->add_path(state, episode, static_cast<double>(one_in));
    if (is_sampled && episode.length() <= fence) ordinary.add(episode);
    if (is_slow || latest++ < most_latest) kind.kept.push_back(builder.keep(std::move(episode)));
  }
  keep_slowest_and_latest(kind.kept, limits_.latest);
  kind.statistics = std::move(sums);
  const bool is_full = ordinary.episodes >= kOrdinaryTransactions;
  if (is_full || ordinary.episodes > kind.ordinary->episodes)
    kind.ordinary = std::make_shared<const TypicalPath>(ordinary);
  if (is_full) ordinary = {};
}

void TransactionAggregator::withdraw(KindId id, std::vector<TransactionKind>& kinds) {
  kinds[id.value] = {kinds[id.value].name, kinds[id.value].source, 1};
  next_ordinary_.resize(kinds.size());
  next_ordinary_[id.value] = {};
  Latest<FinishedTransaction> others(spans_.limit());
  for (const FinishedTransaction& transaction : spans_) {
    if (transaction.kind != id) others.add(transaction);
  }
  spans_ = std::move(others);
}

void take_back(std::vector<FinishedTransaction> transactions, std::vector<TransactionKind>& kinds) {
  for_each_kind(transactions, [&](std::span<const FinishedTransaction> alike) {
    take_back_of_one_kind(alike, kinds[alike.front().kind.value]);
  });
}

void TransactionAggregator::move_stacks(std::vector<TransactionKind>& kinds, const StackMove& move) {
  for (TypicalPath& typical : next_ordinary_) typical = *with_moved_stacks(typical, move);
  for (TransactionKind& kind : kinds) {
    kind.ordinary = with_moved_stacks(*kind.ordinary, move);
    for (auto& episode : kind.kept) episode = with_moved_stacks(*episode, move);
    if (!kind.statistics) continue;
    auto sums = std::make_shared<TransactionStatistics>(*kind.statistics);
    sums->move_stacks(move);
    kind.statistics = std::move(sums);
  }
}

}  // namespace rsvp
