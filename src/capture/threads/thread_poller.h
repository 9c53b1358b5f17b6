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
  Duration used{};          // CPU time since the last poll, or since a new thread's creation
  bool progressed = false;  // it has run since the last poll
  std::uint64_t runs = 0;   // how often it has been given a CPU since then
};

// Tracks which threads use CPU time, at a cost that does not grow with the idle ones. Threads that ran lately
// are warm, and are read in every poll. The cold ones are swept, within a small budget, only when the process
// has used time that the warm ones do not explain.
class ThreadPoller {
 public:
  struct Listener {
    std::function<void(const PolledThread&)> found;  // may be empty
    std::function<void(const PolledThread&)> polled;
    std::function<void(Tid)> gone;
  };

  // In a process with at most `few` threads, all stay warm.
  ThreadPoller(const Process& process, const Clock& clock, std::size_t few, Listener listener);

  // `sweep_slice` is roughly the CPU time that this call may spend on cold threads. The process's CPU time is
  // expensive to read with many threads, so a caller that has just read it passes it in.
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
  // All pollers share a part of the descriptors.
  std::size_t max_open_probes() const {
    return descriptors_ / ThreadProbe::kMaxDescriptors / static_cast<std::size_t>(share_.use_count());
  }
  std::size_t count() const { return warm_.size() + cold_.size(); }

  const Process& process_;
  const Clock& clock_;
  std::size_t few_;

  Listener listener_;
  std::size_t descriptors_;
  std::shared_ptr<const void> share_;
  std::map<Tid, WarmThread> warm_;
  std::unordered_map<Tid, ThreadClock> cold_;

  NewThreadFinder new_threads_;
  Timestamp discovered_at_;
  Timestamp last_created_at_;  // while threads are being created, every poll checks for more
  std::optional<Timestamp> listed_at_;
  Duration listing_cost_{};
  bool needs_listing_ = true;

  Duration explained_{};  // CPU time that threads are known to have used
  Duration baseline_{};   // the process's CPU time that belongs to no living thread
  Duration unexplained_at_sweep_{};
  std::vector<std::pair<Duration, Tid>> to_sweep_;
  Duration last_remainder_{};
  Timestamp sweep_backs_off_until_;
  Timestamp next_check_;
};

}  // namespace rsvp
