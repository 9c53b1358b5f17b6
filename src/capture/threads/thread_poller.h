#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "platform/clock.h"
#include "platform/process/process.h"
#include "platform/process/threads.h"

namespace rsvp {

struct PolledThread {
  Tid tid;
  ThreadProbe& probe;
  ThreadClock clock;
  Duration used{};          // CPU time since the last look; for a thread born during the run, since its birth
  bool progressed = false;  // it has run since the last look
  std::uint64_t runs = 0;   // how often it was given a CPU since then
};

// Follows which threads use CPU time, at a cost that does not grow with the idle ones. Threads that ran
// lately are warm, and looked at in every poll. The rest are swept, within a small budget, only when the
// process has used time that the warm ones do not explain.
class ThreadPoller {
 public:
  struct Listener {
    std::function<void(const PolledThread&)> found;  // may be empty
    std::function<void(const PolledThread&)> polled;
    std::function<void(Tid)> gone;
  };

  // In a process with at most `few` threads, all stay warm.
  ThreadPoller(const Process& process, const Clock& clock, std::size_t few, Listener listener);

  // `sweep_slice` is about the CPU time that this one call spends on cold threads. The process's CPU time
  // is dear to read in a crowd, so a caller that has just done so passes it on.
  void poll(Timestamp now, Duration sweep_slice, std::optional<Duration> process_time = {});

 private:
  struct WarmThread {
    std::unique_ptr<ThreadProbe> probe;
    ThreadClock clock;
    Timestamp ran_at;
  };

  void discover(Timestamp now);
  // With no `ran_at`, the thread starts cold.
  void add(Tid tid, bool created_during_run, std::optional<Timestamp> ran_at);
  void remove(Tid tid);
  void note_clock(Tid tid, WarmThread& thread, const ThreadClock& clock, Timestamp now);
  void poll_warm(Timestamp now);
  void sweep_cold(Timestamp now, Duration slice);
  std::size_t count() const { return warm_.size() + cold_.size(); }

  const Process& process_;
  const Clock& clock_;
  std::size_t few_;
  std::size_t max_open_probes_;
  Listener listener_;
  std::map<Tid, WarmThread> warm_;
  std::unordered_map<Tid, ThreadClock> cold_;

  NewThreadFinder new_threads_;
  Timestamp discovered_at_;
  Timestamp last_created_at_;  // while threads are being born, every poll looks for more
  std::optional<Timestamp> listed_at_;
  Duration listing_cost_{};
  bool needs_listing_ = true;

  Duration explained_{};  // CPU time that threads are known to have used
  Duration baseline_{};   // the process's CPU time that is known to belong to none that lives
  Duration unexplained_at_sweep_{};
  std::vector<std::pair<Duration, Tid>> to_sweep_;
  Duration last_remainder_{};
  Timestamp sweep_backs_off_until_;
  Timestamp next_check_;
};

}  // namespace rsvp
