#include "analysis/history/shrink.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace rsvp {
namespace {

// Rows that differ still do once moved, so it needs no index of them, which would raise the peak of memory.
// Only trimming can make a row twice.
class StackMover {
 public:
  explicit StackMover(const StackRows& from) : from_(from), moved_(from.size()) {
    moved_[kTrimmedStack.value] = kTrimmedStack;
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

  StackId trim(StackId stack) {
    if (moved_[stack.value]) return moved_[stack.value];
    return add(kTrimmedStack, from_[stack.value].location);
  }

  StackId move_or_trim(StackId stack, std::size_t row_limit) {
    return rows() < row_limit ? move(stack) : trim(stack);
  }

  // None if there is no room for it.
  StackId move_if_room(StackId stack, std::size_t row_limit) {
    return stack && (rows() < row_limit || moved_[stack.value]) ? move(stack) : StackId{};
  }

  std::size_t rows() const { return to_.size(); }
  StackTable finish() && { return StackTable(std::move(to_)); }

 private:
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
  return table;
}

void forget_ended_threads(Snapshot& state, std::unordered_set<ThreadId> in_use, std::size_t limit) {
  std::unordered_set<ThreadId> folded;
  for (const StoredSample& sample : state.samples) in_use.insert(sample.thread);
  for (const StoredWait& wait : state.waits) in_use.insert(wait.thread);
  for (const StoredFaults& faults : state.faults) in_use.insert(faults.thread);
  for (const FoldedSamples& faults : state.folded_faults) folded.insert(faults.thread);
  for (const FoldedWaits& waits : state.folded_waits) folded.insert(waits.thread);
  for (const FoldedSamples& samples : state.folded) folded.insert(samples.thread);
  const auto is_history = [&](const Thread& thread) {
    return thread.state == ThreadState::Ended && !in_use.contains(thread.id);
  };
  const auto is_poolable = [&](const Thread& thread) {
    return is_history(thread) && thread.born_during_run && folded.contains(thread.id);
  };
  const bool pool = static_cast<std::size_t>(std::ranges::count_if(state.threads, is_poolable)) > limit;

  decltype(state.threads) kept;
  std::unordered_map<std::string, std::size_t> pools;
  std::unordered_map<ThreadId, ThreadId> pool_of;
  for (Thread thread : state.threads) {
    if (is_history(thread) && !folded.contains(thread.id)) continue;
    if (pool && is_poolable(thread)) {
      if (pools.size() >= limit / 2 && !pools.contains(thread.name)) thread.name = "[other threads]";
      if (const auto [entry, is_new] = pools.try_emplace(thread.name, kept.size()); !is_new) {
        Thread& first = kept.edit(entry->second);
        first.tid = {};
        first.pooled += thread.pooled;
        first.cpu_time += thread.cpu_time;
        pool_of[thread.id] = first.id;
        continue;
      }
    }
    kept.push_back(std::move(thread));
  }
  state.threads = std::move(kept);
  const auto move_to_pools = [&](auto& rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto entry = pool_of.find(rows[i].thread);
      if (entry != pool_of.end()) rows.edit(i).thread = entry->second;
    }
  };
  move_to_pools(state.folded);
  move_to_pools(state.folded_faults);
  move_to_pools(state.folded_waits);
}

StackTable rebuild_stacks(Snapshot& state, std::size_t folded_row_limit,
                          const std::function<void(const StackMove&)>& move_others) {
  StackMover mover(state.stacks);
  move_others([&](StackId stack) { return mover.move(stack); });
  for (std::size_t i = 0; i < state.waits.size(); ++i) {
    StackId& stack = state.waits.edit(i).sched_state.stack;
    stack = mover.move(stack);
  }
  for (std::size_t i = 0; i < state.samples.size(); ++i) {
    StoredSample& sample = state.samples.edit(i);
    sample.stack = mover.move(sample.stack);
    sample.in_kernel = mover.move(sample.in_kernel);
  }
  for (std::size_t i = 0; i < state.faults.size(); ++i) {
    StackId& stack = state.faults.edit(i).stack;
    stack = mover.move(stack);
  }
  for (std::size_t i = 0; i < state.threads.size(); ++i) {
    Thread& thread = state.threads.edit(i);
    thread.ran_in = mover.move(thread.ran_in);
    thread.blocked_in = mover.move(thread.blocked_in);
    thread.sched_state.stack = mover.move(thread.sched_state.stack);
  }

  std::vector<std::pair<Duration, StackId*>> folded;
  for (PagedVector<FoldedSamples>* rows : {&state.folded, &state.folded_faults}) {
    for (std::size_t i = 0; i < rows->size(); ++i) {
      FoldedSamples& samples = rows->edit(i);
      folded.emplace_back(samples.tally.time, &samples.stack);
    }
  }
  for (std::size_t i = 0; i < state.folded_waits.size(); ++i) {
    FoldedWaits& waits = state.folded_waits.edit(i);
    if (waits.sched_state.stack) folded.emplace_back(waits.time, &waits.sched_state.stack);
  }
  std::ranges::stable_sort(folded, std::greater{}, [](const auto& entry) { return entry.first; });
  const std::size_t row_limit = mover.rows() + folded_row_limit;
  for (const auto& [time, stack] : folded) *stack = mover.move_or_trim(*stack, row_limit);
  // Kernel frames get what room is left, so they cost no stack its callers.
  for (std::size_t i = 0; i < state.folded.size(); ++i) {
    StackId& stack = state.folded.edit(i).in_kernel;
    stack = mover.move_if_room(stack, row_limit);
  }
  return std::move(mover).finish();
}

}  // namespace rsvp
