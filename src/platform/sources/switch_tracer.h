#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "platform/process/threads.h"
#include "platform/sources/budget.h"
#include "platform/sources/kernel_sampler.h"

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
};

// A thread's stack just before it blocked. The bytes are good only while it is being handled.
struct BlockingStack {
  Timestamp time;
  Tid tid;
  bool is_uninterruptible = false;
  RawStack stack;
};

struct ProcessName {
  std::string name;
  bool is_kernel_thread = false;
};

// Has the kernel report the target's switches, and where rights allow, its stacks and wakers too. It never
// stops a thread. It belongs to one thread.
class SwitchTracer {
 public:
  // Throws Error, with the cause and fix, where not even switches can be had.
  static std::unique_ptr<SwitchTracer> start(const Process& process, const Budget& budget,
                                             bool start_at_exec);
  virtual ~SwitchTracer() = default;

  virtual bool takes_stacks() const = 0;
  // Why wake-ups cannot be seen, with the fix; or nothing if they can.
  virtual std::optional<std::string> waker_refusal() const = 0;

  // Both go in order of time. Given a time that has passed, nothing before it is left for later.
  virtual void drain_switches(Timestamp until, std::vector<SwitchRecord>& into) = 0;
  // Returns how many were lost.
  virtual std::uint64_t drain_stacks(Timestamp until,
                                     const std::function<void(const BlockingStack&)>& handle) = 0;

  // False if switches cannot be traced for now, because the target has gained too many threads.
  virtual bool enable_switches(bool enabled) = 0;
  virtual void enable_stacks(bool enabled) = 0;
  // After records were lost or disabled: the threads that there are now.
  virtual void set_threads(const std::vector<Tid>& threads) = 0;

  // The threads that were renamed in what has been drained since the last call.
  virtual std::unordered_map<Tid, ThreadName> take_new_names() = 0;
  // Of a process that has lately woken a thread, even if it has ended since.
  virtual ProcessName name_of(Pid waker) const = 0;
};

}  // namespace rsvp
