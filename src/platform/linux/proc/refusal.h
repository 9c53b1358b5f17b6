#pragma once

#include <optional>
#include <string>

#include "platform/process/process.h"

// The kernel refuses with one or two error numbers for many causes. These find the real one, and its fix.
namespace rsvp {

struct AccessFacts {
  Pid pid;
  bool is_root = false;
  bool is_in_user_namespace = false;
  bool may_trace_anything = false;  // CAP_SYS_PTRACE
  bool same_user = true;
  std::string owner;  // of the target
  std::optional<int> yama_scope;
  std::optional<int> perf_paranoid;
  bool seccomp_blocks_ptrace = false;
  bool seccomp_blocks_perf = false;
  Pid tracer;  // none unless a debugger is attached
  std::string tracer_name;
};

AccessFacts gather_access_facts(const Process& process);

// Whether Yama keeps rsvp from the process's memory and from its threads' system calls. The kernel logs each
// refusal, so only the first call asks it, and whatever would be refused must call this first.
bool is_shielded_by_yama(const Process& process);

// rsvp may not even read the process's memory map.
std::string explain_no_access(const AccessFacts& facts);
std::string explain_no_ptrace(const AccessFacts& facts);
std::string explain_no_perf(const AccessFacts& facts, int error);

}  // namespace rsvp
