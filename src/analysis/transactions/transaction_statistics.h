#pragma once

#include <map>
#include <tuple>

#include "analysis/frames/length_histogram.h"
#include "analysis/history/time_range.h"
#include "analysis/transactions/transactions.h"

namespace rsvp {

// "worker-3" and "worker-12" are one pool.
std::string pool_name(std::string name);

// A turn of an event loop that is longer is a stall.
inline constexpr Duration kShortestStall = std::chrono::milliseconds(20);
inline Duration stall_fence(const LengthHistogram& turns) {
  return std::max(kShortestStall, 10 * turns.quantile(0.5));
}

// The stack that held most of a request's own time.
struct MainStack {
  StackId stack;
  bool is_inferred = false;  // that the time was its own

  auto operator<=>(const MainStack&) const = default;
};

// Sums over any number of transactions of one kind, in bounded memory. transactions.h reads them.
struct TransactionStatistics {
  // A thread's name without its numbers, and what it did.
  using StepKey = std::tuple<std::string, Activity, WaitKind>;

  struct StepSum {
    double seconds = 0;
    double seconds_by_length = 0;  // for the covariance with the transaction's length
    Duration longest{};
    StackId stack;
  };
  struct ShapeSum {
    std::uint64_t count = 0;
    double weight = 0;
    LengthHistogram lengths;
    std::vector<StepSum> steps;
  };

  LengthHistogram lengths;  // of all
  Duration longest{};
  std::optional<TimeRange> span;  // from the first to the last
  bool is_of_turns = false;
  // Of the requests that were sampled often enough.
  std::map<MainStack, std::shared_ptr<const LengthHistogram>> by_main_stack;

  // The rest covers those that were traced. Each has the weight of the untraced ones that it stands for.
  std::uint64_t traced = 0;
  double weight = 0;
  double seconds = 0;
  double seconds_squared = 0;
  std::map<std::vector<StepKey>, ShapeSum> shapes;
  std::map<std::pair<StepKey, unsigned>, StepSum> steps;  // the number counts earlier equal steps in the path

  void add_length(Duration length);
  void add_path(const Snapshot& state, const Episode& episode, double stands_for);
  void add_main_stack(MainStack stack, Duration length);
  void move_stacks(const StackMove& move);

  // Tukey's upper fence: longer transactions are outliers. A turn must be a stall too.
  Duration fence() const;
};

}  // namespace rsvp
