#include "analysis/transactions/transactions.h"

#include <algorithm>
#include <tuple>

#include "analysis/transactions/transaction_statistics.h"

namespace rsvp {
namespace {

ShapeStep shape_step(const TransactionStatistics::StepKey& key, const TransactionStatistics::StepSum& sum,
                     double weight) {
  const auto& [thread, state, kind] = key;
  return {thread, state, kind, from_seconds(sum.seconds / weight), sum.stack};
}

// The steps tile each transaction, so their covariances with its length add up to its variance.
std::optional<VaryingStep> most_varying_step(const TransactionStatistics& sums) {
  constexpr double kLeastVariance = 1e-12;  // a microsecond, squared
  if (sums.traced < 2) return std::nullopt;
  const double mean = sums.seconds / sums.weight;
  const double variance = sums.seconds_squared / sums.weight - mean * mean;
  if (variance < kLeastVariance) return std::nullopt;
  std::optional<VaryingStep> most;
  for (const auto& [key, sum] : sums.steps) {
    const double share = std::min(1.0, (sum.seconds_by_length - sum.seconds * mean) / sums.weight / variance);
    if (!most || share > most->share) most = {shape_step(key.first, sum, sums.weight), share};
  }
  return most;
}

}  // namespace

TransactionSummary summarize(const TransactionKind& kind) {
  if (!kind.statistics) return {};
  const TransactionStatistics& sums = *kind.statistics;
  TransactionSummary summary{.count = sums.lengths.count(),
                             .traced = sums.traced,
                             .median = sums.lengths.quantile(0.5),
                             .p95 = sums.lengths.quantile(0.95),
                             .p99 = sums.lengths.quantile(0.99),
                             .longest = sums.longest,
                             .most_varying = most_varying_step(sums)};
  for (const auto& [keys, sum] : sums.shapes) {
    PathShape& shape = summary.shapes.emplace_back(
        PathShape{{}, sum.count, sum.weight / sums.weight, sum.lengths.quantile(0.5)});
    for (std::size_t i = 0; i < keys.size(); ++i)
      shape.steps.push_back(shape_step(keys[i], sum.steps[i], sum.weight));
  }
  std::ranges::stable_sort(summary.shapes, std::greater{}, &PathShape::share);

  const Duration fence = sums.fence();
  for (const LengthHistogram::Bucket& bucket : sums.lengths.buckets()) {
    if (bucket.mean() > fence) summary.outlier_count += bucket.count;
  }
  summary.outliers = kind.kept;
  std::ranges::stable_sort(summary.outliers, std::greater{}, &Episode::length);
  while (summary.outliers.size() > std::max<std::uint64_t>(1, summary.outlier_count) ||
         (summary.outliers.size() > 1 && summary.outliers.back()->length() <= fence))
    summary.outliers.pop_back();
  return summary;
}

Duration median_of(const TransactionKind& kind) {
  return kind.statistics ? kind.statistics->lengths.quantile(0.5) : Duration{};
}

std::vector<const TransactionKind*> kinds_in_order(const Snapshot& snapshot) {
  std::vector<const TransactionKind*> kinds;
  kinds.reserve(snapshot.transactions.size());
  for (const TransactionKind& kind : snapshot.transactions) kinds.push_back(&kind);
  std::ranges::stable_sort(kinds, {}, [](const TransactionKind* kind) {
    const Duration longest =
        kind->is_automatic() && kind->statistics ? kind->statistics->longest : Duration{};
    return std::pair(std::max(kind->source, TransactionSource::Input), -longest);
  });
  return kinds;
}

std::vector<OpenEntry> open_transactions(const Snapshot& snapshot) {
  std::vector<OpenEntry> entries;
  for (std::size_t i = 0; i < snapshot.transactions.size(); ++i) {
    const TransactionKind& kind = snapshot.transactions[i];
    for (const OpenTransaction& open : kind.open)
      entries.push_back({i, &open, !kind.statistics || open.age > kind.statistics->fence()});
  }
  std::ranges::stable_sort(entries, std::greater{}, [](const OpenEntry& entry) {
    return std::tuple(entry.is_overdue, !entry.open->has_thread_moved_on, entry.open->age);
  });
  return entries;
}

}  // namespace rsvp
