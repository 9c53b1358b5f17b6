#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

// Records the suspending sampler's stops, so that they are not taken for waits of the program. Thread-safe.
class StopLog {
 public:
  struct Stop {
    Timestamp asked_at;
    std::optional<Timestamp> held_at;
  };

  void note_request(Tid tid, Timestamp time);
  void note_held(Tid tid, Timestamp time);
  void withdraw_request(Tid tid);

  // The stop that had been requested by `time`, but not yet seen to hold the thread.
  std::optional<Stop> pending_at(Tid tid, Timestamp time) const;
  bool has_asked_since(Tid tid, Timestamp time) const;
  void forget_before(Timestamp time);

 private:
  mutable std::mutex mutex_;
  std::unordered_map<Tid, std::vector<Stop>> stops_;
};

}  // namespace rsvp
