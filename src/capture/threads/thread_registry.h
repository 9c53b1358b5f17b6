#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/process/event_buffer.h"
#include "platform/process/process.h"
#include "platform/process/threads.h"

namespace rsvp {

// Gives each thread an id of its own, although tids are reused and several sources report on the same thread,
// each with its own delay.
class ThreadRegistry {
 public:
  // `next_id` is the session's.
  ThreadRegistry(const Process& process, ProcessId process_id, ThreadId& next_id, EventBuffer& events)
      : process_(process), process_id_(process_id), next_id_(next_id), events_(events) {}

  // Sends ThreadFound if the thread is new. Unknown arguments are left empty. The newest name wins.
  ThreadId identify(Timestamp time, Tid tid, ThreadGeneration generation = {},
                    const std::optional<ThreadName>& name = {});

  // None for a thread that is unknown, or had ended by then.
  ThreadId find_living(Timestamp time, Tid tid) const;

  // A language's runtime can have a name for a thread that the system does not know. It is worth reading when
  // the thread is new, and ever more rarely after that. It stands until either name changes.
  bool is_runtime_name_due(Timestamp time, Tid tid);
  void set_runtime_name(Timestamp time, Tid tid, const std::string& name);

  // These may be reported by two sources.
  void created(Timestamp time, Tid tid, Tid parent) { created(time, tid, *this, parent); }
  void created(Timestamp time, Tid tid, ThreadRegistry& of_parent, Tid parent);
  void ended(Timestamp time, Tid tid);
  // Its tid may be given out again before ended() is called.
  void note_exiting(Timestamp time, Tid tid);
  // A thread other than the main one ends the main one when it execs, and takes its tid.
  void note_exec(Timestamp time, Tid tid);
  // Threads that are found from now on were created during the run.
  void close_initial_list() { has_initial_list_ = true; }

  // Call at each reading. Ended threads are kept for a while, since their last samples may be on the way.
  void tidy(Timestamp time, bool are_ends_reported = false);

 private:
  struct Entry {
    ThreadId id;
    ThreadGeneration generation;
    ThreadName name;  // with no time if it is only presumed
    std::optional<Timestamp> ended_at;
    bool has_ended = false;  // whether ThreadEnded was sent
    ThreadId earlier_id;     // the thread that had this tid before
    ThreadGeneration earlier_generation;
    Timestamp created_at;  // if its creation was reported
    std::string runtime_name;
    Timestamp runtime_name_due;
    Duration runtime_name_interval = std::chrono::milliseconds(50);
  };

  ThreadId introduce(Timestamp time, Tid tid, ThreadGeneration generation, ThreadName name);

  const Process& process_;
  ProcessId process_id_;
  ThreadId& next_id_;
  EventBuffer& events_;
  std::unordered_map<Tid, Entry> threads_;
  std::vector<Tid> recent_;  // introduced or ended, and not yet settled
  bool has_initial_list_ = false;
};

}  // namespace rsvp
