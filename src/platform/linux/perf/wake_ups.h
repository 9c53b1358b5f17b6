#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "platform/linux/perf/event_sets.h"
#include "platform/linux/perf/thread_filter.h"
#include "platform/linux/perf/tracefs.h"
#include "platform/sources/switch_tracer.h"

namespace rsvp {

// Finds out who wakes the target's threads. sched_waking fires in the waker, which can be a timer, another
// process or an exiting thread. So the event is on the CPUs, and the kernel filters it by the thread woken.
//
// The sample names the thread that was running, which is not always the waker:
//
//   fired in                                             waker
//   a thread                                             that thread
//   a soft interrupt, just after the thread's packet     that thread, through a local socket
//   any other interrupt                                  none
//
// In a pid namespace there is no filter, and a thread's wake-ups count only once its outer tid is known.
class WakeUps {
 public:
  // Null on failure, with errno set.
  static std::unique_ptr<WakeUps> start(const Process& process, const CpuRings& rings,
                                        const Descriptor& tracefs);

  // Nothing unless the sample is the wake-up of one of the target's threads.
  std::optional<SwitchRecord> decode(const PerfRecord& sample, std::span<const std::byte> data);
  bool is_wake_up(std::span<const std::byte> data) const { return type_.read(data) == id_; }
  // A thread has handed a packet to a local device. It is delivered at once, but as if by an interrupt.
  void note_packet(const PerfRecord& sample) { last_packet_[sample.tid] = sample.time; }

  void set_threads(const std::vector<Tid>& threads);
  void add_thread(Tid tid);
  void remove_thread(Tid tid);
  // Tracepoints number threads as the outermost pid namespace does.
  void note_outer_tid(Tid tid, Tid outer);
  // Call after each drain, to keep the filter in step with the threads.
  void refresh(Timestamp drained_until);
  void set_enabled(bool enabled);

 private:
  WakeUps(const CpuRings& rings, const Tracepoint& waking);
  bool open();

  const CpuRings& rings_;
  perf_event_attr attributes_;
  std::uint64_t id_;
  TraceField type_, flags_, wakee_;
  bool is_in_outermost_namespace_;
  std::optional<EventSet> events_;
  std::unordered_set<Tid> threads_;
  std::unordered_map<Tid, Tid> by_outer_tid_;
  std::unordered_map<Tid, Timestamp> last_packet_;
  std::optional<ThreadFilter> filter_;
  std::size_t unrelated_records_ = 0;  // wake-ups that the filter has passed for other threads
  bool misses_a_thread_ = false;
  Timestamp opened_at_;
};

}  // namespace rsvp
