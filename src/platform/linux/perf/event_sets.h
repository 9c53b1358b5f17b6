#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "platform/linux/perf/perf_ring.h"
#include "platform/process/process_set.h"

namespace rsvp {

// The numbers of the CPUs that can run a thread now. They need not start at zero, and can have gaps.
std::set<int> online_cpus();

// The kernel cannot map an inherited event that follows its thread across CPUs. So a thread gets one event
// per CPU, and all the events of a CPU write to that CPU's ring:
//
//                              CPU 0    CPU 1
//   EventSet of thread A       event    event     threads that A creates inherit both
//   EventSet of thread B       event    event
//                                v        v
//   CpuRings                   ring     ring
//
// The rings belong to dummy events on rsvp itself, so they outlive the target's threads.
class CpuRings {
 public:
  // Halves the size, down to `least_bytes`, while locked memory is short. Empty on failure, with errno set.
  // Rings that overwrite take only events with `write_backward`.
  enum class WhenFull : std::uint8_t { Drop, Overwrite };
  static CpuRings open(std::size_t bytes_each, std::size_t least_bytes, WhenFull when_full = WhenFull::Drop);

  explicit operator bool() const { return bytes_each_ > 0; }
  const std::map<int, std::unique_ptr<PerfRing>>& by_cpu() const { return rings_; }
  std::vector<PerfRing*> all() const;
  std::size_t bytes_each() const { return bytes_each_; }

 private:
  bool open_all(WhenFull when_full);

  std::map<int, std::unique_ptr<PerfRing>> rings_;
  std::size_t bytes_each_ = 0;
};

// One thread's event on every CPU. With `inherit`, the threads that it creates have the event too.
class EventSet {
 public:
  // Nothing on failure, with errno set.  A tid of -1 is whatever runs on those CPUs.
  static std::optional<EventSet> open(const CpuRings& rings, const perf_event_attr& attributes, Tid tid);

  // Also affects the threads that have inherited it.
  void set_enabled(bool enabled) const;
  // Only that of the thread itself, whose clock starts afresh.
  void set_period(int cpu, Duration period) const;
  Tid tid() const { return tid_; }
  // Whether the thread and all that inherited from it have ended.
  bool have_all_threads_ended() const;
  const std::vector<Descriptor>& events() const { return events_; }

 private:
  Tid tid_;
  std::vector<Descriptor> events_;
  std::vector<int> cpus_;  // of each event
};

// The `count` threads with the most CPU time. Main threads come first, since they are the likeliest to draw
// and to create more.
std::vector<Tid> busiest_threads(const ProcessSet& processes, std::size_t count);

// Has the threads that a thread creates inherit the event, and its children too if the set follows them.
// Never use it for a uprobe that is given by path: inheriting one makes the target's pthread_create fail.
void inherit_within(const ProcessSet& processes, perf_event_attr& attributes);

// Gives the event to all threads of the processes.
// Empty on failure, with errno set: to EMFILE if there are more than `max_event_sets` threads.
std::vector<EventSet> open_event_sets(const ProcessSet& processes, const CpuRings& rings,
                                      const perf_event_attr& attributes, std::size_t max_event_sets);

// A thread that was created while event sets were being opened can have both an inherited event and its own,
// and is then sampled twice.
class DuplicateFilter {
 public:
  // True only for the first event seen for this thread and ring. All samples must be of one kind.
  bool is_first(const PerfRecord& sample, const PerfRing& ring) {
    return first_[sample.tid].try_emplace(&ring, sample.event).first->second == sample.event;
  }
  void forget(Tid tid) { first_.erase(tid); }
  // Bounds the memory, for callers that are not told when threads end.
  void limit() {
    constexpr std::size_t kMostThreads = 4096;
    if (first_.size() > kMostThreads) first_.clear();
  }

 private:
  std::unordered_map<Tid, std::map<const PerfRing*, std::uint64_t>> first_;
};

}  // namespace rsvp
