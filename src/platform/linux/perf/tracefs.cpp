#include "platform/linux/perf/tracefs.h"

#include <fmt/core.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "platform/linux/proc/procfs.h"

namespace rsvp {

// Where tracefs is not mounted, root can mount it without attaching it to any directory.
Descriptor open_tracefs() {
  for (const char* path : {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"}) {
    if (procfs::open_directory(fmt::format("{}/events", path))) return procfs::open_directory(path);
  }
  const Descriptor context(syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC));
  if (!context || syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0)
    return {};
  return Descriptor(syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY));
}

std::uint64_t TraceField::read(std::span<const std::byte> raw) const {
  std::uint64_t value = 0;
  if (size > 0 && size <= sizeof value && offset + size <= raw.size())
    std::memcpy(&value, &raw[offset], size);
  return value;
}

Tracepoint::Tracepoint(const Descriptor& tracefs, std::string_view name)
    : format_(procfs::read(fmt::format("events/{}/format", name), tracefs.get())) {}

std::uint64_t Tracepoint::id() const {
  return procfs::to_number(procfs::field(format_, "ID"));
}

TraceField Tracepoint::field(std::string_view name) const {
  // "\tfield:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;"
  const std::size_t at = format_.find(fmt::format(" {};\toffset:", name));
  if (at == std::string::npos) return {};
  const auto number_after = [&](std::string_view key) {
    const std::size_t found = format_.find(key, at);
    return found == std::string::npos
               ? 0
               : procfs::to_number(std::string_view(format_).substr(found + key.size()));
  };
  return {number_after("\toffset:"), number_after("\tsize:")};
}

perf_event_attr Tracepoint::attributes() const {
  perf_event_attr attributes = perf_attributes(PERF_TYPE_TRACEPOINT, id());
  attributes.sample_period = 1;
  // With the period among the fields, the kernel never throttles the event.
  attributes.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
  return attributes;
}

std::span<const std::byte> take_trace_data(PerfFields& fields) {
  fields.take<std::uint64_t>();
  return fields.take_bytes(fields.take<std::uint32_t>());
}

}  // namespace rsvp
