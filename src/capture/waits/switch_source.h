#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "capture/sources/stop_log.h"
#include "model/scheduling.h"
#include "platform/clock.h"
#include "platform/process/threads.h"
#include "platform/sources/switch_tracer.h"

namespace rsvp {

// Reports what each thread is doing, from the start and at a bounded cost. Unlike the tracer's, a Lost record
// here concerns one thread.
class SwitchSource {
 public:
  virtual ~SwitchSource() = default;

  // For a process that has joined the set. Remove it before it leaves.
  virtual void add(const Process& process, bool was_fork_reported) = 0;
  virtual void remove(Pid /*pid*/) {}

  // Adds the switches up to the time that it returns.
  virtual Timestamp gather(std::vector<SwitchRecord>& into) = 0;

  // These threads have lately used CPU time.
  virtual void note_active(std::span<const Tid> threads) = 0;

  // `thinned` describes the present moment only.
  virtual WaitTracing tracing() const = 0;
  // Whether a wait gets a stack only if a poll happens while it lasts.
  virtual bool needs_quick_polls() const = 0;
};

std::unique_ptr<SwitchSource> traced_switches(const ProcessSet& processes, const Clock& clock,
                                              std::shared_ptr<SwitchTracer> tracer, bool start_at_exec);
std::unique_ptr<SwitchSource> polled_switches(const ProcessSet& processes, const Clock& clock,
                                              const StopLog& stops);

// The switch that would have put a thread in this place.
inline SwitchRecord::Kind last_switch_of(ThreadProbe::Place place) {
  if (place == ThreadProbe::Place::Blocked) return SwitchRecord::Kind::Blocked;
  return place == ThreadProbe::Place::Queued ? SwitchRecord::Kind::Preempted : SwitchRecord::Kind::Ran;
}

}  // namespace rsvp
