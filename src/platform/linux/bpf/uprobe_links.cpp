#include "platform/linux/bpf/uprobe_links.h"

#include <bpf/libbpf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "platform/linux/bpf/loading.h"
#include "platform/linux/perf/perf_ring.h"
#include "platform/linux/probes/uprobes.h"

namespace rsvp {
namespace {

// BPF_TRACE_UPROBE_MULTI and its part of bpf_attr, which the headers of older systems lack.
constexpr __u32 kUprobeMulti = 48;
struct UprobeMultiRequest {
  __u32 program;
  __u32 target;
  __u32 attach_type;
  __u32 link_flags;
  __u64 path;
  __u64 offsets;
  __u64 counter_offsets;
  __u64 cookies;
  __u32 count;
  __u32 flags;
  __u32 pid;
  __u32 padding;
};

// They came with Linux 6.6, but at first saw only a process's first thread.
bool has_uprobe_multi() {
  static const bool has = own_kernel_number() >= KernelNumber{6, 10, 0};
  return has;
}

}  // namespace

void prepare_for_uprobes(bpf_program* program) {
  if (has_uprobe_multi())
    bpf_program__set_expected_attach_type(program, static_cast<bpf_attach_type>(kUprobeMulti));
}

std::size_t uprobes_per_link() {
  return has_uprobe_multi() ? 1024 : 1;
}

Descriptor link_uprobes(int program, Pid pid, const RegularFile& file,
                        std::span<const std::uint64_t> offsets) {
  const std::string path = path_for_uprobes(file);
  if (has_uprobe_multi()) {
    UprobeMultiRequest request{.program = static_cast<__u32>(program),
                               .attach_type = kUprobeMulti,
                               .path = reinterpret_cast<std::uintptr_t>(path.c_str()),
                               .offsets = reinterpret_cast<std::uintptr_t>(offsets.data()),
                               .count = static_cast<__u32>(offsets.size()),
                               .pid = static_cast<__u32>(pid.value)};
    return Descriptor(syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request));
  }

  static const std::optional<std::uint32_t> type = uprobe_event_type();
  if (!type) return {};
  perf_event_attr attributes = perf_attributes(*type, 0);
  attributes.uprobe_path = reinterpret_cast<std::uintptr_t>(path.c_str());
  attributes.probe_offset = offsets.front();
  // The event is on one thread, but the program runs in each that shares its memory.
  Descriptor event = open_perf_event(attributes, Tid{pid.value}, -1);
  return event && ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) == 0 ? std::move(event) : Descriptor();
}

void close_at_once(std::vector<Descriptor> links) {
  std::erase_if(links, [](const Descriptor& link) { return !link; });
  if (links.empty()) return;
  std::vector<std::jthread> closers;
  closers.reserve(links.size());
  for (Descriptor& link : std::span(links).subspan(1)) closers.emplace_back([&link] { link = {}; });
  links.front() = {};
}

}  // namespace rsvp
