#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "platform/process/process_set.h"
#include "platform/process/threads.h"
#include "platform/sources/budget.h"
#include "platform/sources/kernel_sampler.h"
#include "platform/sources/socket_record.h"

namespace rsvp {

// What the scheduler did with one of the target's threads.
struct SwitchRecord {
  enum class Kind : std::uint8_t {
    Ran,
    Preempted,
    Blocked,
    Woken,    // by `by`, or by an interrupt if that is none
    Created,  // created by `by`
    Ended,
    Lost,  // records of any thread may be missing, from here to the end of this drain
  };

  Timestamp time;
  Tid tid;
  Kind kind = Kind::Ran;
  Tid by;
  Pid by_process;
  Pid pid;
  ThreadState state = ThreadState::Sleeping;  // that it blocked in, if that is known
  bool lacks_stack = true;                    // no Record::Blocking came before it blocked
  bool is_signal = false;                     // that woke it, from one of the target's threads
};

struct ProcessName {
  std::string name;
  bool is_kernel_thread = false;
};

// Has the kernel report the target's switches. It never stops a thread. It belongs to one thread.
class SwitchTracer {
 public:
  // By perf events on the threads. Throws Error, with the cause and fix, where they cannot be had.
  static std::unique_ptr<SwitchTracer> start(const ProcessSet& processes, const Budget& budget,
                                             bool start_at_exec);
  virtual ~SwitchTracer() = default;

  // Whether it can afford every switch, and gives wakers and the stacks of waits too.
  virtual bool is_complete() const = 0;

  // As KernelSampler::add().
  virtual void add(const Process& process) = 0;

  // In order of time. Given a time that has passed, nothing before it is left for later.
  virtual void drain_switches(Timestamp until, std::vector<SwitchRecord>& into) = 0;

  // Why it cannot see the uses of sockets, in words that can follow "since".
  virtual std::optional<std::string> socket_refusal() const { return "that takes BPF"; }
  // Those that drain_switches() has come across, up to that time and in order.
  virtual void drain_sockets(Timestamp /*until*/, std::vector<SocketRecord>& /*into*/) {}

  virtual void enable_switches(bool enabled) = 0;
  // Whether disabling closes the events. Only then does it cost the target nothing.
  virtual void close_when_disabled(bool /*closes*/) {}

  // Of a process that has lately woken a thread, even if it has ended since.
  virtual ProcessName name_of(Pid waker) const = 0;
};

}  // namespace rsvp
