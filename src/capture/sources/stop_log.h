#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

// When the ptrace sampler stopped which thread, so that this is not taken for a wait of the program. Any
// thread may call it.
class StopLog {
 public:
  struct Stop {
    Timestamp asked_at;
    std::optional<Timestamp> held_at;
  };

  void note_request(Tid tid, Timestamp time);
  void note_held(Tid tid, Timestamp time);
  void withdraw_request(Tid tid);

  // The stop that had been asked for by then, and in which the thread had yet to be found.
  std::optional<Stop> pending_at(Tid tid, Timestamp time) const;
  bool has_asked_since(Tid tid, Timestamp time) const;
  void forget_before(Timestamp time);

 private:
  mutable std::mutex mutex_;
  std::unordered_map<Tid, std::vector<Stop>> stops_;
};

}  // namespace rsvp
