#include "platform/linux/proc/refusal.h"

#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "base/text.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"
#include "platform/process/process_list.h"
#include "platform/system.h"

namespace rsvp {
namespace {

std::optional<int> kernel_setting(const std::string& name) {
  const std::string text = procfs::read("/proc/sys/kernel/" + name);
  return text.empty() ? std::nullopt : std::optional(std::stoi(text));
}

// Only the machine's own namespace maps every id.
bool is_in_user_namespace() {
  const std::string map = procfs::read("/proc/self/uid_map");
  return !map.empty() && map.find("4294967295") == std::string::npos;
}

// Debian's level 3 takes more than the capability that is meant for perf.
std::string perf_rights_cure(const AccessFacts& facts) {
  if (facts.is_in_user_namespace) return "run rsvp on the host, as its root";
  return fmt::format("start the container with --cap-add {}, or run rsvp on the host",
                     facts.perf_paranoid.value_or(0) > 2 ? "SYS_ADMIN" : "PERFMON");
}

}  // namespace

Rights own_rights() {
  static const Rights rights = [] {
    if (geteuid() != 0) return Rights::User;
    if (is_in_user_namespace()) return Rights::RootInUserNamespace;
    return procfs::has_own_capability(CAP_SYS_ADMIN) ? Rights::Root : Rights::RootInContainer;
  }();
  return rights;
}

bool is_shielded_by_yama(const Process& process) {
  const Process::Handles& handles = process.handles();
  std::call_once(handles.yama_is_asked, [&] {
    if (!handles.directory || kernel_setting("yama/ptrace_scope").value_or(0) == 0) return;
    const Descriptor thread = procfs::open_living_thread(handles.directory);
    // A thread that has ended refuses its memory too, but then also its program's path.
    handles.yama_refuses = thread && !procfs::open_file("mem", thread.get()) && errno == EACCES &&
                           !procfs::read_link("exe", thread.get()).empty();
  });
  return handles.yama_refuses;
}

AccessFacts gather_access_facts(const Process& process) {
  const std::string own = procfs::read("/proc/self/status");
  const std::string target = procfs::read("status", process.handles().directory.get());
  AccessFacts facts{.pid = process.pid(),
                    .is_root = geteuid() == 0,
                    .is_in_user_namespace = is_in_user_namespace(),
                    .may_trace_anything = procfs::has_own_capability(CAP_SYS_PTRACE),
                    .yama_scope = kernel_setting("yama/ptrace_scope"),
                    .perf_paranoid = kernel_setting("perf_event_paranoid")};

  std::string_view uids = procfs::field(target, "Uid");
  for (int real_effective_saved = 0; real_effective_saved < 3; ++real_effective_saved) {
    const auto uid = static_cast<uid_t>(procfs::to_number(take_word(uids)));
    if (uid == getuid()) continue;
    facts.same_user = false;
    facts.owner = name_of_user(uid);
  }

  // Given nonsense, these calls fail in a known way, unless a filter answers first.
  if (procfs::field(own, "Seccomp") == "2") {
    facts.seccomp_blocks_ptrace = ptrace(PTRACE_SEIZE, 0, nullptr, nullptr) != 0 && errno != ESRCH;
    facts.seccomp_blocks_perf =
        syscall(SYS_perf_event_open, nullptr, 0, -1, -1, ~0UL) != 0 && errno != EINVAL;
  }

  if (const std::uint64_t tracer = procfs::to_number(procfs::field(target, "TracerPid"))) {
    facts.tracer = Pid::at(tracer);
    facts.tracer_name =
        printable(procfs::field(procfs::read(fmt::format("/proc/{}/status", tracer)), "Name"));
  }
  return facts;
}

std::string explain_no_access(const AccessFacts& facts) {
  if (facts.is_root && !facts.may_trace_anything) {
    return fmt::format(
        "root lacks CAP_SYS_PTRACE here, and needs it for PID {}: start the container with --cap-add "
        "SYS_PTRACE",
        facts.pid.value);
  }
  if (facts.may_trace_anything) {
    return fmt::format(
        "a security module such as AppArmor or SELinux, or a user namespace, shields PID {}: run rsvp "
        "unconfined, on the host",
        facts.pid.value);
  }
  if (!facts.same_user)
    return fmt::format("PID {} belongs to another user ({}): run rsvp with sudo", facts.pid.value,
                       facts.owner);
  return fmt::format("PID {} has more privileges than you, or has made itself undumpable: run rsvp with sudo",
                     facts.pid.value);
}

std::string explain_no_ptrace(const AccessFacts& facts) {
  if (facts.seccomp_blocks_ptrace) {
    return "a seccomp filter, as in a container, blocks ptrace: start the container with --cap-add "
           "SYS_PTRACE";
  }
  if (facts.tracer) {
    return fmt::format("a debugger is already attached ({}, PID {}): detach it", facts.tracer_name,
                       facts.tracer.value);
  }
  const int scope = facts.yama_scope.value_or(0);
  if (scope >= 3) return "Yama forbids ptrace until the next boot (kernel.yama.ptrace_scope is 3)";
  if (scope == 0 || facts.may_trace_anything || !facts.same_user) return explain_no_access(facts);
  return fmt::format("Yama restricts ptrace (kernel.yama.ptrace_scope is {}): {}{}", scope,
                     facts.is_root ? "start the container with --cap-add SYS_PTRACE" : "run rsvp with sudo",
                     scope == 1 ? ", or launch the program with rsvp -- program" : "");
}

std::string explain_no_perf(const AccessFacts& facts, int error) {
  if (facts.seccomp_blocks_perf) {
    return "a seccomp filter, as in a container, blocks perf events: " + perf_rights_cure(facts);
  }
  if (error == EMFILE) return "perf events need more file descriptors than are left: raise ulimit -n";
  if (error == ENOMEM) {
    return fmt::format("perf events need more locked memory than is left: raise ulimit -l{}",
                       facts.is_root ? "" : ", or run rsvp with sudo");
  }
  if (error != EACCES && error != EPERM)
    return fmt::format("this kernel offers no perf events ({})", std::strerror(error));
  if (facts.perf_paranoid.value_or(0) > 2) {
    return fmt::format("kernel.perf_event_paranoid is {}, which forbids perf events: set it to 2, or {}",
                       *facts.perf_paranoid, facts.is_root ? perf_rights_cure(facts) : "run rsvp with sudo");
  }
  return explain_no_access(facts);
}

}  // namespace rsvp
