#include "platform/macos/process/process_facts.h"

#include <mach/mach_time.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace rsvp::macos {

// libproc keeps some of this from other users, and does not report Rosetta.
std::optional<ProcessFacts> facts_of(Pid pid) {
  std::array<int, 4> question{CTL_KERN, KERN_PROC, KERN_PROC_PID, pid.value};
  kinfo_proc info{};
  std::size_t size = sizeof info;
  // A missing process is an empty answer, not a failure.
  if (sysctl(question.data(), question.size(), &info, &size, nullptr, 0) != 0 || size == 0)
    return std::nullopt;
  const auto& process = info.kp_proc;
  return ProcessFacts{.parent = {info.kp_eproc.e_ppid},
                      .name = {process.p_comm, strnlen(process.p_comm, sizeof process.p_comm)},
                      .user = info.kp_eproc.e_ucred.cr_uid,
                      .started_at = static_cast<std::uint64_t>((process.p_starttime.tv_sec * 1'000'000) +
                                                               process.p_starttime.tv_usec),
                      .is_exiting = process.p_stat == SZOMB || (process.p_flag & P_WEXIT) != 0,
                      .is_translated = (process.p_flag & P_TRANSLATED) != 0,
                      .has_execed = (process.p_flag & P_EXEC) != 0};
}

bool awaits_launch(const ProcessFacts& facts) {
  return facts.parent.value == getpid() && !facts.has_execed;
}

std::string executable_of(Pid pid) {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  return proc_pidpath(pid.value, path.data(), path.size()) > 0 ? path.data() : "";
}

std::optional<rusage_info_v2> usage_of(Pid pid) {
  rusage_info_v2 usage{};
  const int result = proc_pid_rusage(pid.value, RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&usage));
  return result == 0 ? std::optional(usage) : std::nullopt;
}

Duration duration_of_ticks(std::uint64_t ticks) {
  mach_timebase_info_data_t base{1, 1};
  mach_timebase_info(&base);
  return Duration(static_cast<Duration::rep>(__uint128_t{ticks} * base.numer / base.denom));
}

// The answer is their count, the executable's path with padding, the arguments, and the environment.
std::vector<std::string> arguments_of(Pid pid) {
  std::array<int, 3> question{CTL_KERN, KERN_PROCARGS2, pid.value};
  std::size_t size = 0;
  if (sysctl(question.data(), question.size(), nullptr, &size, nullptr, 0) != 0) return {};
  std::string answer(size + sizeof(int), '\0');
  size = answer.size();
  int count = 0;
  if (sysctl(question.data(), question.size(), answer.data(), &size, nullptr, 0) != 0 || size < sizeof count)
    return {};
  answer.resize(size);
  std::memcpy(&count, answer.data(), sizeof count);

  std::vector<std::string> arguments;
  for (std::size_t at = answer.find_first_not_of('\0', answer.find('\0', sizeof count));
       at < answer.size() && std::ssize(arguments) < count; at += arguments.back().size() + 1)
    arguments.emplace_back(&answer[at]);
  return arguments;
}

}  // namespace rsvp::macos
