#pragma once

#include "platform/linux/bpf/call_tally.h"
#include "platform/linux/bpf/programs.h"
#include "platform/sources/kernel_tracer.h"

namespace rsvp {

// Counts the target's system calls and network traffic. The program that counts calls is attached only while
// CallTally asks for it.
class BpfCounters {
 public:
  BpfCounters(const BpfPrograms& programs, bool counts_calls);
  KernelCounts read(Timestamp now);

 private:
  const BpfPrograms& programs_;
  bool counts_calls_;
  BpfLink calling_{nullptr, nullptr};
  CallTally tally_;
  Timestamp read_at_;
  BpfCpu last_{};
};

}  // namespace rsvp
