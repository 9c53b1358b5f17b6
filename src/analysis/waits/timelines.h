#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/paths/episode.h"
#include "analysis/waits/stored_wait.h"

namespace rsvp {

// One thread's recent scheduler states. Each entry lasts until the next, and times never decrease.
//
//   entries    Running   Waiting        Runnable   Running
//              |---------|--------------|----------|-------->
//                        blocks         is woken   gets a CPU
//
// The waker is stored in the entry that follows the wait. The wait's kind and stack arrive later, through
// describe_wait(). Only entries that WaitAggregator has summed are ever dropped, so no time is lost.
struct Timeline {
  struct Entry {
    Timestamp time;
    SchedulerState sched_state;
    Waker waker;  // of the wait before it
  };
  // The start of a callback that was handed off to this thread.
  struct TakeUp {
    Timestamp time;
    Timestamp handed_off_at;
    ThreadId from;
  };

  std::vector<Entry> entries;
  std::vector<TakeUp> take_ups;
  std::optional<Timestamp> ended_at;
  std::size_t settled = 0;    // the number of entries that WaitAggregator has summed
  std::uint64_t dropped = 0;  // the number of entries trimmed from the front

  // The entry that covers the instant just before `time`.
  std::optional<std::size_t> index_before(Timestamp time) const;
  // Timestamp::max() for the last entry of a living thread.
  Timestamp end_of(std::size_t index) const {
    return index + 1 < entries.size() ? entries[index + 1].time : ended_at.value_or(Timestamp::max());
  }
};

// The timelines of all threads, from which paths are traced. Ordinary snapshots do not include them.
class Timelines {
 public:
  explicit Timelines(std::size_t entry_limit) : entry_limit_(entry_limit) {}

  void add(const Switch& change);
  void describe_wait(ThreadId thread, Timestamp time, WaitKind kind, StackId stack);
  void take_up(ThreadId thread, const Timeline::TakeUp& take_up);
  void end(ThreadId thread, Timestamp time);

  // Empty for a thread that has not been seen to switch.
  const Timeline& of(ThreadId thread) const;
  const std::map<ThreadId, Timeline>& all() const { return timelines_; }
  std::map<ThreadId, Timeline>& all() { return timelines_; }

  bool has_forgotten_threads() const { return has_forgotten_threads_; }

  // Enforces the entry limit by capping all timelines at one length. The busiest lose their past first, so an
  // unrelated thread that switches often cannot push out the one that matters.
  void trim();
  void move_stacks(const StackMove& move);

 private:
  void forget_ended();

  std::size_t entry_limit_;
  std::size_t size_ = 0;
  std::size_t ended_ = 0;
  bool has_forgotten_threads_ = false;
  std::map<ThreadId, Timeline> timelines_;
};

}  // namespace rsvp
