#include "analysis/history/shrink.h"

#include <algorithm>

namespace rsvp {
namespace {

// Copies stacks to a new table. Distinct rows stay distinct, so it needs no hash index, which would raise
// peak memory. Only the rows directly under [trimmed] can collide, and only those are indexed.
class StackMover {
 public:
  explicit StackMover(const StackRows& from) : from_(from), moved_(from.size()) {
    moved_[kTrimmedStack.value] = kTrimmedStack;
    moved_[kNoStack.value] = kNoStack;
  }

  StackId move(StackId stack) {
    path_.clear();
    for (; stack && !moved_[stack.value]; stack = from_[stack.value].parent) path_.push_back(stack);
    StackId result = stack ? moved_[stack.value] : StackId{};
    for (; !path_.empty(); path_.pop_back()) {
      result = moved_[path_.back().value] = add(result, from_[path_.back().value].location);
    }
    return result;
  }

  StackId move_or_trim(StackId stack, std::size_t row_limit) {
    return fits(stack, row_limit) ? move(stack) : add(kTrimmedStack, from_[stack.value].location);
  }

  // None if it does not fit.
  StackId move_or_drop(StackId stack, std::size_t row_limit) {
    return stack && fits(stack, row_limit) ? move(stack) : StackId{};
  }

  std::size_t rows() const { return to_.size(); }
  StackTable finish() && { return StackTable(std::move(to_)); }

 private:
  bool fits(StackId stack, std::size_t row_limit) const { return rows() < row_limit || moved_[stack.value]; }

  StackId add(StackId parent, LocationId location) {
    const auto append = [&] {
      to_.push_back({parent, location});
      return StackId::at(to_.size() - 1);
    };
    return parent == kTrimmedStack ? trimmed_.find_or_insert(location.value, append) : append();
  }

  const StackRows& from_;
  StackRows to_ = new_stack_table().rows();
  FlatIndex<StackId> trimmed_;
  std::vector<StackId> moved_;
  std::vector<StackId> path_;
};

}  // namespace

StackTable new_stack_table() {
  StackTable table;
  table.intern({}, kTrimmedLocation);
  table.intern({}, kNoStackLocation);
  return table;
}

StackTable rebuild_stacks(Snapshot& state, std::size_t folded_row_limit,
                          const std::function<void(const StackMove&)>& move_others) {
  // A new part fails to compile here, since a stack id that is not moved would come to mean another stack.
  [[maybe_unused]] auto& [processes, threads, cpu, counts, heap, waits, frames, transactions, request_rates,
                          locks, failure, other_failures, whole_run, detail, picked] =
      static_cast<Observations&>(state);
  StackMover mover(state.stacks);
  move_others([&](StackId stack) { return mover.move(stack); });
  for (std::size_t i = 0; i < waits.recent.size(); ++i) {
    StackId& stack = waits.recent.edit(i).sched_state.stack;
    stack = mover.move(stack);
  }
  std::vector<std::pair<std::int64_t, StackId*>> folded;
  for_each_series(state, [&]<class Row, class Folded>(Series<Row, Folded>& series) {
    for (std::size_t i = 0; i < series.recent.size(); ++i) {
      Row& row = series.recent.edit(i);
      row.stack = mover.move(row.stack);
      if constexpr (std::same_as<Row, StoredSample>) row.in_kernel = mover.move(row.in_kernel);
    }
    for (std::size_t i = 0; i < series.folded.size(); ++i) {
      Folded& row = series.folded.edit(i);
      folded.emplace_back(row.tally.samples, &row.stack);
    }
  });
  for (std::size_t i = 0; i < state.threads.size(); ++i) {
    Thread& thread = state.threads.edit(i);
    thread.ran_in = mover.move(thread.ran_in);
    thread.blocked_in = mover.move(thread.blocked_in);
    thread.sched_state.stack = mover.move(thread.sched_state.stack);
  }

  // The heaviest keep their callers. A wait weighs as the samples that would have been taken in its time.
  for (std::size_t i = 0; i < waits.folded.size(); ++i) {
    FoldedWaits& row = waits.folded.edit(i);
    if (row.sched_state.stack)
      folded.emplace_back(row.time / std::max(state.sampling.period, Duration(1)), &row.sched_state.stack);
  }
  std::ranges::stable_sort(folded, std::greater{}, [](const auto& entry) { return entry.first; });
  const std::size_t row_limit = mover.rows() + folded_row_limit;
  for (const auto& [count, stack] : folded) *stack = mover.move_or_trim(*stack, row_limit);
  // Kernel frames come last, so that they never cost another stack its callers.
  for (std::size_t i = 0; i < state.cpu.folded.size(); ++i) {
    StackId& stack = state.cpu.folded.edit(i).in_kernel;
    stack = mover.move_or_drop(stack, row_limit);
  }
  return std::move(mover).finish();
}

}  // namespace rsvp
