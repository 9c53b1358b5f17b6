#pragma once

#include "platform/linux/bpf/duty_cycle.h"
#include "platform/linux/bpf/programs.h"
#include "platform/sources/kernel_tracer.h"

namespace rsvp {

// Counts the target's system calls and network traffic. While calls are counted, every program's take a
// slower path. So when the whole machine makes many, that program is detached most of the time.
class BpfCounters {
 public:
  explicit BpfCounters(const BpfPrograms& programs);
  KernelCounts read(Timestamp now);

 private:
  const BpfPrograms& programs_;
  BpfLink receiving_ = programs_.attach("on_receive");
  BpfLink sending_ = programs_.attach("on_send");
  BpfLink calling_ = programs_.attach("on_system_call");
  DutyCycle duty_{15'000, 30};
  Timestamp read_at_;
  BpfCpu last_{};
  SystemCallCount calls_;
  double calls_per_second_ = 0;
};

}  // namespace rsvp
