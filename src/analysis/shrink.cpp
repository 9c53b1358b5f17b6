#include "analysis/shrink.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace rsvp {
namespace {

class StackMover {
 public:
  explicit StackMover(const StackRows& from) : from_(from), moved_(from.size()) {}

  StackId move(StackId stack) {
    path_.clear();
    for (; stack && !moved_[stack.value]; stack = from_[stack.value].parent) path_.push_back(stack);
    StackId result = stack ? moved_[stack.value] : StackId{};
    for (; !path_.empty(); path_.pop_back()) {
      result = moved_[path_.back().value] = to_.intern(result, from_[path_.back().value].location);
    }
    return result;
  }

  StackId trim(StackId stack) {
    if (moved_[stack.value]) return moved_[stack.value];
    return to_.intern(to_.intern({}, kTrimmedLocation), from_[stack.value].location);
  }

  std::size_t rows() const { return to_.rows().size(); }
  StackTable finish() && { return std::move(to_); }

 private:
  const StackRows& from_;
  StackTable to_;
  std::vector<StackId> moved_;
  std::vector<StackId> path_;
};

}  // namespace

void forget_ended_threads(Snapshot& state, std::size_t limit) {
  std::unordered_set<ThreadId> sampled;
  std::unordered_set<ThreadId> folded;
  for (const StoredSample& sample : state.samples) sampled.insert(sample.thread);
  for (const FoldedSamples& samples : state.folded) folded.insert(samples.thread);
  const auto is_history = [&](const Thread& thread) {
    return thread.state == ThreadState::Ended && !sampled.contains(thread.id);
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
  for (std::size_t i = 0; i < state.folded.size(); ++i) {
    const auto entry = pool_of.find(state.folded[i].thread);
    if (entry != pool_of.end()) state.folded.edit(i).thread = entry->second;
  }
}

StackTable rebuild_stacks(Snapshot& state, std::size_t folded_row_limit) {
  StackMover mover(state.stacks);
  for (std::size_t i = 0; i < state.samples.size(); ++i) {
    StackId& stack = state.samples.edit(i).stack;
    stack = mover.move(stack);
  }
  for (std::size_t i = 0; i < state.threads.size(); ++i) {
    Thread& thread = state.threads.edit(i);
    thread.ran_in = mover.move(thread.ran_in);
    thread.blocked_in = mover.move(thread.blocked_in);
  }

  std::vector<std::uint32_t> heaviest_first(state.folded.size());
  std::iota(heaviest_first.begin(), heaviest_first.end(), 0U);
  std::ranges::stable_sort(heaviest_first, std::greater{},
                           [&](std::uint32_t index) { return state.folded[index].tally.time; });
  const std::size_t row_limit = mover.rows() + folded_row_limit;
  for (const std::uint32_t index : heaviest_first) {
    StackId& stack = state.folded.edit(index).stack;
    stack = mover.rows() < row_limit ? mover.move(stack) : mover.trim(stack);
  }
  return std::move(mover).finish();
}

}  // namespace rsvp
