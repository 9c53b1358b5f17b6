#pragma once

#include "platform/linux/bpf/call_tally.h"
#include "platform/linux/bpf/programs.h"
#include "platform/sources/kernel_tracer.h"

namespace rsvp {

// Counts the target's system calls and network traffic. The program that counts calls is attached only while
// CallTally asks for it.
class BpfCounters {
 public:
  explicit BpfCounters(const BpfPrograms& programs);
  KernelCounts read(Timestamp now);

 private:
  const BpfPrograms& programs_;
  BpfLink calling_ = programs_.attach("on_system_call");
  CallTally tally_;
  Timestamp read_at_;
  BpfCpu last_{};
};

}  // namespace rsvp
