#pragma once

#include <array>
#include <memory>
#include <numeric>
#include <vector>

#include "analysis/profile/tally.h"
#include "base/paged_vector.h"
#include "model/ids.h"
#include "model/sampling.h"

namespace rsvp {

struct StoredSample {
  using Weight = std::chrono::duration<std::uint32_t, std::nano>;  // narrow, since there are millions

  Timestamp time;
  ThreadId thread;
  StackId stack;
  Weight weight{};
  StackId in_kernel;  // `stack` with the kernel's frames below it; none if there are none

  Tally tally() const { return {1, Duration(weight)}; }
};

struct StoredCount {
  Timestamp time;
  ThreadId thread;  // none for what was not sampled
  StackId stack;
  std::uint64_t amount = 0;

  Tally tally() const { return {amount, static_cast<std::int64_t>(amount)}; }
};

// The sum of samples that are older than the history's limit. Their times are lost.
struct FoldedSamples {
  ThreadId thread;
  StackId stack;
  Tally tally;
  StackId in_kernel;
};

// None for a row that has no kernel frames, as a count never does.
StackId kernel_stack_of(const auto& row) {
  if constexpr (requires { row.in_kernel; }) return row.in_kernel;
  return {};
}

// One measure's weighted stacks.
template <class Row, class Folded = FoldedSamples>
struct Series {
  PagedVector<Row, 1024> recent;  // oldest first
  PagedVector<Folded> folded;
};

// The figures cover the whole run.
struct CpuSamples : Series<StoredSample> {
  Tally total;
  std::array<std::uint64_t, kLossReasonCount> losses{};
  std::shared_ptr<const std::vector<FoldedSamples>>
      sums;  // of `recent`; null unless sum_samples() has made them

  // No later sample has been dropped.
  Timestamp kept_since() const {
    return total.samples > recent.size() && !recent.empty() ? recent.front().time : Timestamp{};
  }
  std::uint64_t lost() const { return std::accumulate(losses.begin(), losses.end(), std::uint64_t{0}); }
};

// The index of the first sample, count or reading that is later than `time`.
template <class Rows>
std::size_t first_after(const Rows& rows, Timestamp time) {
  return rows.partition_point([time](const auto& row) { return row.time <= time; });
}

}  // namespace rsvp
