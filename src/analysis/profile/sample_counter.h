#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/profile/profile.h"
#include "base/flat_index.h"

namespace rsvp {

using ThreadStackTallies = std::map<std::pair<ThreadId, StackId>, Tally>;

// Sums tallies by stack and by thread, for the threads that the query names. It is called for each of
// millions of samples, so all that is rare is out of line.
class SampleCounter {
 public:
  // `split`, unless null, also gets the sums by both.
  SampleCounter(const Snapshot& snapshot, const Query& query, ThreadStackTallies* split);

  bool wants(ThreadId thread) { return count_of(thread).is_wanted; }

  // False if the thread is not wanted.
  [[gnu::always_inline]] bool add(ThreadId thread, StackId stack, Tally tally) {
    ThreadCount& count = count_of(thread);
    if (!count.is_wanted) {
      count.passed_over += tally.time();
      return false;
    }
    count.tally += tally;
    ++count.stacks_taken;
    if (split_ != nullptr) add_to_split(thread, stack, tally);
    const Slot slot = stack_slots_[stack.value];
    (slot ? stacks_[slot.value] : add_stack(stack)).tally += tally;
    return true;
  }

  // For time that is not part of the profile.
  void pass_over(ThreadId thread, Duration time) { count_of(thread).passed_over += time; }

  // All so far, added or passed over.
  std::unordered_map<ThreadId, Duration> time_by_thread() const;

  void move_into(Profile& profile);

 private:
  using Slot = Id<StackTally>;

  struct ThreadCount {
    ThreadId thread;
    bool is_wanted = false;
    Tally tally;
    std::uint64_t stacks_taken = 0;
    Duration passed_over{};
  };

  [[gnu::always_inline]] ThreadCount& count_of(ThreadId thread) {
    const std::size_t* slot = thread_slots_.find(thread.value);
    return slot != nullptr ? threads_[*slot] : add_thread(thread);
  }

  [[gnu::noinline]] void add_to_split(ThreadId thread, StackId stack, Tally tally);
  [[gnu::noinline]] StackTally& add_stack(StackId stack);
  [[gnu::noinline]] ThreadCount& add_thread(ThreadId thread);

  ThreadStackTallies* split_;
  bool filters_threads_;
  std::vector<ThreadCount> threads_;
  FlatIndex<std::size_t> thread_slots_;
  std::vector<StackTally> stacks_;
  std::vector<Slot> stack_slots_;
};

}  // namespace rsvp
