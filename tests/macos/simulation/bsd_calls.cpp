#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "macos/simulation/mac.h"

namespace {

using namespace rsvp;
using namespace rsvp::simulation;

template <class Body>
int on_process(int pid, int if_missing, Body body) {
  return change([&](Mac& mac) -> int {
    const auto process = mac.processes.find({pid});
    return process == mac.processes.end() ? if_missing : body(mac, process->second);
  });
}

bool may_inspect(const Mac& mac, const MacProcess& process) {
  return mac.own_user == 0 || mac.own_user == process.user;
}

int copy_text(const std::string& text, void* buffer, std::size_t room) {
  const std::size_t count = text.copy(static_cast<char*>(buffer), room - 1);
  static_cast<char*>(buffer)[count] = '\0';
  return static_cast<int>(count);
}

std::string kinfo_of(const MacProcess& process) {
  kinfo_proc info{.kp_proc = {.p_starttime = {process.started_at, 0},
                              .p_flag = process.flags,
                              .p_stat = static_cast<char>(process.is_zombie ? SZOMB : SRUN)},
                  .kp_eproc = {{process.user}, process.parent.value}};
  file_name_of(process.path).copy(info.kp_proc.p_comm, sizeof info.kp_proc.p_comm - 1);
  return {reinterpret_cast<const char*>(&info), sizeof info};
}

std::string argument_area_of(const MacProcess& process) {
  const auto count = static_cast<int>(process.arguments.size());
  std::string area = std::string(reinterpret_cast<const char*>(&count), sizeof count) + process.path;
  area.append(5, '\0');
  for (const std::string& argument : process.arguments) area.append(argument).push_back('\0');
  return area.append("SECRET=1") + '\0';
}

}  // namespace

// The linker sends rsvp's calls of geteuid() here.
extern "C" uid_t __wrap_geteuid() {  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
  return change([](Mac& mac) { return mac.own_user; });
}

extern "C" int csr_check(std::uint32_t /*permissions*/) {
  return change([](Mac& mac) { return mac.has_sip ? -1 : 0; });
}

extern "C" int csops(pid_t pid, unsigned operation, void* answer, std::size_t size) {
  if (operation == 0) {
    return on_process(pid, -1, [&](Mac&, MacProcess& process) {
      std::memcpy(answer, &process.signing_flags, size);
      return 0;
    });
  }
  if (pid == getpid() && change([](Mac& mac) { return mac.is_entitled; }))
    copy_text("<key>com.apple.security.cs.debugger</key><true/>", answer, size);
  return 0;
}

int sysctl(int* name, unsigned length, void* answer, std::size_t* size, void* /*setting*/,
           std::size_t /*setting_size*/) {
  if (name[1] == KERN_PROCNAME) return 0;
  const std::size_t room = std::exchange(*size, 0);
  return on_process(name[length - 1], name[1] == KERN_PROC ? 0 : -1, [&](Mac& mac, MacProcess& process) {
    if (name[1] == KERN_PROCARGS2 && !may_inspect(mac, process)) return -1;
    const std::string bytes = name[1] == KERN_PROC ? kinfo_of(process) : argument_area_of(process);
    *size = answer == nullptr ? bytes.size() : bytes.copy(static_cast<char*>(answer), room);
    return 0;
  });
}

int proc_listallpids(void* buffer, int size) {
  return change([&](Mac& mac) {
    int count = 0;
    for (const auto& [pid, process] : mac.processes) {
      if (buffer != nullptr && (count + 1) * sizeof(pid_t) > static_cast<std::size_t>(size)) break;
      if (buffer != nullptr) static_cast<pid_t*>(buffer)[count] = pid.value;
      ++count;
    }
    return count;
  });
}

int proc_pidpath(int pid, void* buffer, std::uint32_t size) {
  return on_process(pid, 0, [&](Mac&, MacProcess& process) {
    return process.is_zombie ? 0 : copy_text(process.path, buffer, size);
  });
}

int proc_regionfilename(int pid, std::uint64_t address, void* buffer, std::uint32_t size) {
  return on_process(pid, 0, [&](Mac& mac, MacProcess&) {
    const auto region = mac.memory.find({address});
    return region == mac.memory.end() ? 0 : copy_text(region->second.file, buffer, size);
  });
}

int proc_pid_rusage(int pid, int /*flavor*/, rusage_info_t* buffer) {
  return on_process(pid, -1, [&](Mac& mac, MacProcess& process) {
    if (!may_inspect(mac, process)) return -1;
    rusage_info_v2 usage = process.usage;
    for (const MacThread& thread : pid == kTargetPid.value ? mac.threads : std::vector<MacThread>{})
      usage.ri_user_time += thread.counted_cpu_time.count() * mac.timebase.denom / mac.timebase.numer;
    std::memcpy(static_cast<void*>(buffer), &usage, sizeof usage);
    return 0;
  });
}

int proc_pidinfo(int pid, int /*flavor*/, std::uint64_t /*argument*/, void* buffer, int size) {
  return on_process(pid, 0, [&](Mac& mac, MacProcess&) {
    const std::size_t count = std::min(mac.files.size(), size / sizeof(proc_fdinfo));
    std::copy_n(mac.files.begin(), count, static_cast<proc_fdinfo*>(buffer));
    return static_cast<int>(count * sizeof(proc_fdinfo));
  });
}

int kqueue() {
  return eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

int kevent(int queue, const struct kevent* wishes, int wish_count, struct kevent* news, int /*room*/,
           const timespec* /*timeout*/) {
  return change([&](Mac& mac) {
    if (wish_count > 0) {
      const bool is_denied = (wishes->fflags & NOTE_EXITSTATUS) != 0 && !mac.tells_exit_status;
      if (is_denied || !mac.target_lives() || mac.failing_calls.contains("kevent")) return -1;
      mac.exit_queue = Descriptor(dup(queue));
      mac.exit_notes = wishes->fflags;
      return 0;
    }
    if (eventfd_t count = 0; eventfd_read(queue, &count) != 0) return 0;
    *news = {.fflags = mac.exit_notes, .data = (mac.exit_notes & NOTE_EXITSTATUS) != 0 ? mac.wait_status : 0};
    return 1;
  });
}
