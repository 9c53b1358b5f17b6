#include "platform/linux/bpf/sample_filter.h"

#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "platform/linux/perf/thread_filter.h"

namespace rsvp {
namespace {

// Before Linux 5.11 a BPF program counts against RLIMIT_MEMLOCK even for root, and the rings have used it up.
class UnlimitedLockedMemory {
 public:
  UnlimitedLockedMemory() {
    getrlimit(RLIMIT_MEMLOCK, &before_);
    const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
    setrlimit(RLIMIT_MEMLOCK, &unlimited);
  }
  UnlimitedLockedMemory(const UnlimitedLockedMemory&) = delete;
  UnlimitedLockedMemory& operator=(const UnlimitedLockedMemory&) = delete;
  ~UnlimitedLockedMemory() { setrlimit(RLIMIT_MEMLOCK, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

Descriptor load_sample_filter(Pid pid) {
  if (!is_in_outermost_pid_namespace()) return {};
  // Returns whether the upper half of the current pid_tgid is the pid. All of it works on register 0.
  const std::array<bpf_insn, 7> program{{
      {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_current_pid_tgid},
      {.code = BPF_ALU64 | BPF_RSH, .imm = 32},
      {.code = BPF_JMP | BPF_JEQ, .off = 2, .imm = pid.value},
      {.code = BPF_ALU64 | BPF_MOV, .imm = 0},
      {.code = BPF_JMP | BPF_EXIT},
      {.code = BPF_ALU64 | BPF_MOV, .imm = 1},
      {.code = BPF_JMP | BPF_EXIT},
  }};
  bpf_attr request;
  std::memset(&request, 0, sizeof request);  // the kernel checks the whole union
  request.prog_type = BPF_PROG_TYPE_PERF_EVENT;
  request.insn_cnt = program.size();
  request.insns = reinterpret_cast<std::uintptr_t>(program.data());
  request.license = reinterpret_cast<std::uintptr_t>("MIT");
  const UnlimitedLockedMemory unlimited;
  return Descriptor(syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request));
}

std::optional<EventSet> open_filtered(const CpuRings& rings, perf_event_attr attributes,
                                      const Descriptor& filter) {
  attributes.disabled = 1;
  attributes.inherit = 0;
  auto event_set = EventSet::open(rings, attributes, Tid{-1});
  if (!event_set) return std::nullopt;
  for (const Descriptor& event : event_set->events()) {
    if (ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, filter.get()) != 0) return std::nullopt;
  }
  return event_set;
}

}  // namespace rsvp
