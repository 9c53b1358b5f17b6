#pragma once

#include <unordered_map>

#include "capture/waits/wait_objects.h"
#include "platform/process/namespaces.h"

namespace rsvp {

// Reads who owns the locks that threads have long been waiting for, without stopping any of them.
//
// A deadlock must not be pieced together from different moments. So each waiter's clock is read before and
// after all the owners, and a thread that has run in between is left out. The rest held what they hold, and
// waited for what they wait for, all at once.
//
// Only a new wait can close a cycle, so nothing is read while the waiters stay the same.
class LockWatcher {
 public:
  LockWatcher(SessionContext& session, WaitObjects& objects) : session_(session), objects_(objects) {}

  // At that time the thread was in a wait that may be for such a lock. Call both in order of time.
  void note_wait(Pid pid, Tid tid, Timestamp time) { waiters_.try_emplace(tid, Waiter{pid, time}); }
  void note_switch(const SwitchRecord& record);
  void read_if_due(Timestamp now);
  // Young waits too.
  void read_all();

 private:
  struct Waiter {
    Pid pid;
    Timestamp since;
    bool was_read = false;
  };

  void read(Timestamp older_than);
  std::vector<LockWait> waits_for_gil(ProcessContext& process, Tid holder);
  std::vector<ThreadId> threads_of(const std::vector<Pid>& processes, Timestamp now);
  std::optional<LockWait> describe(ProcessContext& process, Tid tid, const BlockedThread& blocked,
                                   std::unordered_map<Pid, InnerTids>& inner_tids);

  SessionContext& session_;
  WaitObjects& objects_;
  std::unordered_map<Tid, Waiter> waiters_;
  std::optional<Timestamp> changed_at_;  // when one that was read went on
  Timestamp next_reading_;
  bool has_sent_any_ = false;
};

}  // namespace rsvp
