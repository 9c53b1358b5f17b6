#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "platform/sources/switch_tracer.h"

namespace rsvp {

// One process's threads as its switches show them. Where every switch is seen, that gives each thread's state
// and CPU time, so no thread has to be polled.
class SwitchedThreads {
 public:
  struct Thread {
    ThreadId id;
    ThreadState state = ThreadState::Unknown;
    std::optional<Timestamp> running_since;
    Duration used{};  // since the last reading
    bool is_listed = false;
  };

  std::unordered_map<Tid, Thread>& all() { return threads_; }

  void note(const SwitchRecord& record, Thread& thread) {
    using enum SwitchRecord::Kind;
    if (record.kind != Woken) {
      if (thread.running_since) thread.used += std::max(Duration{}, record.time - *thread.running_since);
      thread.running_since = record.kind == Ran ? std::optional(record.time) : std::nullopt;
    }
    if (record.kind != Lost) thread.state = record.kind == Blocked ? record.state : ThreadState::Running;
    if (!std::exchange(thread.is_listed, true)) listed_.push_back(record.tid);
  }

  // Visits each thread that has changed or run up to `until`, and once more after it has stopped running.
  template <class Visit>
  void read(Timestamp until, Visit visit) {
    std::erase_if(listed_, [&](Tid tid) {
      const auto found = threads_.find(tid);
      if (found == threads_.end()) return true;
      Thread& thread = found->second;
      if (thread.running_since && *thread.running_since < until)
        thread.used += until - *std::exchange(thread.running_since, until);
      visit(std::as_const(thread));
      thread.is_listed = std::exchange(thread.used, {}) > Duration{} || thread.running_since;
      return !thread.is_listed;
    });
  }

 private:
  std::unordered_map<Tid, Thread> threads_;
  std::vector<Tid> listed_;
};

}  // namespace rsvp
