#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/sampling/stop_log.h"
#include "capture/session/event_buffer.h"
#include "platform/process/threads.h"

namespace rsvp {

// Gives each thread an id of its own, although tids are reused and several sources report on the same thread,
// each with its own delay.
class ThreadRegistry {
 public:
  ThreadRegistry(const Process& process, EventBuffer& outbox) : process_(process), outbox_(outbox) {}

  // Introduces the thread if it is new. What the caller does not know is left empty. The newest name wins.
  ThreadId identify(Tid tid, ThreadGeneration birth = {}, const std::optional<ThreadName>& name = {});

  // These happened at the outbox's time, and may be reported by two sources.
  void born(Tid tid, Tid parent);
  void ended(Tid tid);
  // A thread other than the main one ends the main one when it execs, and takes its tid.
  void note_exec(Tid tid);
  // Threads that are introduced from now on were born during the run.
  void close_initial_list() { has_initial_list_ = true; }

  // Call at each reading. Ended threads are kept for a while, since their last samples may be on the way.
  void tidy();

  StopLog& own_stops() { return own_stops_; }

 private:
  struct Entry {
    ThreadId id;
    ThreadGeneration birth;
    ThreadName name;  // with no time if it is only presumed
    std::optional<Timestamp> ended_at;
    ThreadId earlier_id;  // the thread that had this tid before
    ThreadGeneration earlier_birth;
    Timestamp born_at;  // if its birth was reported
  };

  ThreadId introduce(Tid tid, ThreadGeneration birth, ThreadName name);

  const Process& process_;
  EventBuffer& outbox_;
  std::unordered_map<Tid, Entry> threads_;
  std::vector<Tid> recent_;  // introduced or ended, and not yet settled
  ThreadId next_id_{0};
  bool has_initial_list_ = false;
  StopLog own_stops_;
};

}  // namespace rsvp
