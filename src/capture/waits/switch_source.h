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
  using HandleStack = std::function<void(const BlockingStack&)>;
  virtual ~SwitchSource() = default;

  // Adds the switches up to the time that it returns. Without a handler, their stacks are left for later.
  virtual Timestamp gather(std::vector<SwitchRecord>& into, const HandleStack& handle_stack) = 0;
  // These threads have lately used CPU time.
  virtual void note_active(std::span<const Tid> threads) = 0;

  // `thinned` describes the present moment only.
  virtual WaitTracing tracing() const = 0;
  // Whether a wait gets a stack only if a poll happens while it lasts.
  virtual bool needs_quick_polls() const = 0;
  // Whether it is in a gap that it cannot end. It has then reported every thread as lost.
  virtual bool has_given_up() const { return false; }
};

std::unique_ptr<SwitchSource> traced_switches(const Process& process, const Clock& clock,
                                              std::unique_ptr<SwitchTracer> tracer, bool start_at_exec);
std::unique_ptr<SwitchSource> polled_switches(const Process& process, const Clock& clock,
                                              const StopLog& stops);

// The switch that would have put a thread in this place.
inline SwitchRecord::Kind last_switch_of(ThreadProbe::Place place) {
  if (place == ThreadProbe::Place::Blocked) return SwitchRecord::Kind::Blocked;
  return place == ThreadProbe::Place::Queued ? SwitchRecord::Kind::Preempted : SwitchRecord::Kind::Ran;
}

}  // namespace rsvp
