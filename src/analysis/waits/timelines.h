#pragma once

#include <deque>
#include <optional>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/history/time_range.h"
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
    Waker waker;         // of the wait before it
    StackId lent_stack;  // what the profile estimates for a wait without one

    StackId own_or_lent_stack() const { return sched_state.stack ? sched_state.stack : lent_stack; }
  };
  // The start of a callback that was handed off to this thread.
  struct TakeUp {
    Timestamp time;
    Timestamp handed_off_at;
    ThreadId from;
  };

  // The thread's use of a socket, and the request that it was for, if any.
  struct SocketMark {
    enum class Kind : std::uint8_t {
      FirstRead,
      Read,  // of more of the request, or of the reply to a call
      Call,
      Reply,
    };

    Timestamp time;
    RequestId request;
    std::uint16_t queued_ms = 0;  // for a first read; rounded up
    Kind kind = Kind::Read;
    bool is_inferred = false;  // a call may as well have been for a request that the thread did not read
  };
  // A call that a request made to another server, whose reply this thread read.
  struct Call {
    Timestamp sent_at;
    Timestamp arrived_at;
    Timestamp read_at;
    RequestId request;
    ThreadId sender;
    ObjectId server;
    PathQuestion callee;  // its request is none unless that server is profiled
  };
  struct AwaitedObject {
    Timestamp time;  // of the wait's entry
    ObjectId object;
    LockKey lock;
    bool is_ended_by_signal = false;
    ThreadId gil_holder;  // as in WaitSeen
  };

  ThreadId thread;  // none in a slot that is free
  PagedVector<Entry, 256, 4> entries;
  PagedVector<TakeUp, 256, 4> take_ups;
  PagedVector<SocketMark, 1024, 4> socket_marks;
  PagedVector<Call, 64, 4> calls;
  PagedVector<AwaitedObject, 256, 4> objects;  // few waits have one, so the entries have no room for it
  std::optional<Timestamp> ended_at;
  ThreadId creator;           // none unless its creation was seen
  std::size_t settled = 0;    // the number of entries that WaitAggregator has summed
  std::uint64_t dropped = 0;  // the number of entries trimmed from the front
  bool has_news = false;      // for WaitAggregator
  Timestamp active_until;     // as of the last settle(); Timestamp::max() unless it is waiting or has ended

  // The entry that covers the instant just before `time`.
  std::optional<std::size_t> index_before(Timestamp time) const;
  // The indices of the entries that cover some of that time.
  std::ranges::iota_view<std::size_t, std::size_t> indices_in(const TimeRange& time) const;
  AwaitedObject awaited_in(std::size_t index) const;
  // Timestamp::max() for the last entry of a living thread.
  Timestamp end_of(std::size_t index) const {
    return index + 1 < entries.size() ? entries[index + 1].time : ended_at.value_or(Timestamp::max());
  }
};

// In no order. This is what a snapshot has.
using TimelineSlots = PagedVector<Timeline, 8>;

// The entries of a thread that have ended since the last catch-up.
struct SettledEntries {
  ThreadId thread;
  std::size_t begin = 0;
  std::size_t end = 0;
};

// A switch, or the end of a thread.
struct ThreadChange : Switch {
  bool is_end = false;
};

// The timelines of all threads, from which paths are traced. The regular work is in proportion to the threads
// that do something, since thousands may be idle or have ended.
class Timelines {
 public:
  using Active = std::vector<std::pair<ThreadId, const Timeline*>>;

  explicit Timelines(std::size_t entry_limit) : entry_limit_(entry_limit) {}
  // For reading those of a snapshot. It takes time in proportion to their number.
  explicit Timelines(TimelineSlots slots);

  void add(const Switch& change);
  void describe_wait(ThreadId thread, Timestamp time, WaitKind kind, StackId stack, ObjectId object = {},
                     LockKey lock = {}, ThreadId gil_holder = {});
  void take_up(ThreadId thread, const Timeline::TakeUp& take_up);
  // These two must come in order of time.
  void mark(ThreadId thread, const Timeline::SocketMark& mark);
  void add_call(ThreadId thread, const Timeline::Call& call);
  void end(ThreadId thread, Timestamp time);

  // Visits each timeline that has changed since the last call, or that reached beyond `until` then.
  void settle(Timestamp until, const std::function<void(ThreadId, Timeline&)>& visit);

  // While this is on, changes are also kept in their order of arrival, until they are taken.
  void log_changes(bool is_on) { logs_changes_ = is_on; }
  std::vector<ThreadChange> take_changes() { return std::exchange(changes_, {}); }

  // Empty for a thread that has not been seen to switch.
  const Timeline& of(ThreadId thread) const;
  const TimelineSlots& all() const { return slots_; }
  // All but those that have been in one wait, or gone, since before `time`.
  Active active_since(Timestamp time) const;

  bool has_forgotten_threads() const { return has_forgotten_threads_; }

  // Forgets threads that ended long before `now`, and enforces the entry limit by capping all timelines at
  // one length. The busiest lose their past first, so an unrelated thread that switches often cannot push out
  // the one that matters.
  void trim(Timestamp now);
  void move_stacks(const StackMove& move);

 private:
  Timeline& edit(ThreadId thread);
  void note_news(ThreadId thread, Timeline& timeline);
  void forget_ended(Timestamp now);

  std::size_t entry_limit_ = 0;
  std::size_t size_ = 0;
  bool has_forgotten_threads_ = false;
  bool logs_changes_ = false;
  TimelineSlots slots_;
  std::unordered_map<ThreadId, std::size_t> slot_of_;
  std::vector<std::size_t> free_slots_;
  std::vector<ThreadId> with_news_;
  std::set<std::pair<Timestamp, ThreadId>> by_active_until_;
  std::deque<ThreadId> ended_;  // the earliest first
  std::vector<ThreadChange> changes_;
};

}  // namespace rsvp
