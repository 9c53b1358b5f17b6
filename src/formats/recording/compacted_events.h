#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/events.h"

namespace rsvp::wire {

// Log compaction for the events that are dropped from the front of a recording. It keeps the latest
// Lifetime::State event for each Key, and erases scenes that end, blocks that are freed and warnings that are
// withdrawn:
//
//   in:   ThreadFound 1, ThreadRenamed 1 "a", SceneBegan "x", Sample, ThreadRenamed 1 "b", SceneEnded "x"
//   out:  ThreadFound 1, ThreadRenamed 1 "b"
//
// A replacement keeps its key's place in the order, so a thread is introduced before it is used. With the
// definitions, these events are all that a recording needs to start where the dropped ones end.
class CompactedEvents {
 public:
  void add(const Event& event);

  // Threads and processes. Those that end after this call are kept, since late events may still name them.
  void forget_ended();

  // The latest time seen.
  Timestamp time() const { return time_; }
  // All at that time. They keep their order, except that processes are found first and exit last.
  Events events() const;

 private:
  // The thread, the kind of event, the process, and a name where one kind has many at once.
  using Key = std::tuple<ThreadId, std::size_t, ProcessId, std::vector<std::string>>;
  struct Kept {
    std::uint64_t order = 0;
    Event event;
  };

  template <class What>
  void compact(Timestamp time, const What& what);
  template <class What>
  void keep(Timestamp time, const What& what);
  template <class What>
  const Event* find(const What& what) const;

  void compact_process(Timestamp time, ProcessFound found);
  bool knows(ProcessId process) const;
  void forget_ended_processes();

  Timestamp time_;
  std::map<Key, Kept> kept_;
  std::map<BlockId, BlockAllocated> held_blocks_;
  std::uint64_t next_order_ = 0;
  std::size_t named_ = 0;
  ThreadId highest_thread_;
  ProcessId highest_process_ = kRootProcess;
};

}  // namespace rsvp::wire
