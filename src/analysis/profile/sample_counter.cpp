#include "analysis/profile/sample_counter.h"

#include <utility>

namespace rsvp {

SampleCounter::SampleCounter(const Snapshot& snapshot, const Query& query, ThreadStackTallies* split)
    : split_(split),
      filters_threads_(query.only_thread || !query.threads.empty()),
      stack_slots_(snapshot.stacks.size()) {
  for (const Thread& thread : snapshot.threads) {
    if (filters_threads_ && includes(query, thread)) count_of(thread.id).is_wanted = true;
  }
  for (const ThreadId thread : query.excluded_threads) {
    if (!filters_threads_) count_of(thread).is_wanted = false;
  }
}

std::unordered_map<ThreadId, Duration> SampleCounter::time_by_thread() const {
  std::unordered_map<ThreadId, Duration> times;
  for (const ThreadCount& count : threads_) times[count.thread] = count.tally.time() + count.passed_over;
  return times;
}

void SampleCounter::move_into(Profile& profile) {
  profile.stacks = std::move(stacks_);
  for (const ThreadCount& count : threads_) {
    // A thread that was asked for is listed even without samples.
    const bool is_listed = count.is_wanted && (filters_threads_ || count.stacks_taken > 0);
    if (count.thread && is_listed) profile.threads.push_back({count.thread, count.tally});
    profile.total += count.tally;
    profile.stacks_taken += count.stacks_taken;
  }
}

void SampleCounter::add_to_split(ThreadId thread, StackId stack, Tally tally) {
  (*split_)[{thread, stack}] += tally;
}

StackTally& SampleCounter::add_stack(StackId stack) {
  stack_slots_[stack.value] = Slot::at(stacks_.size());
  return stacks_.emplace_back(StackTally{.stack = stack});
}

SampleCounter::ThreadCount& SampleCounter::add_thread(ThreadId thread) {
  thread_slots_.find_or_insert(thread.value, [&] { return threads_.size(); });
  return threads_.emplace_back(ThreadCount{thread, !filters_threads_});
}

}  // namespace rsvp
