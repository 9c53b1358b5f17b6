#include "capture/process/external_processes.h"

namespace rsvp {
namespace {

// Beyond these, all count as one, so that a target that is woken by ever new processes takes bounded memory.
constexpr std::uint32_t kMaxExternalProcesses = 16'384;
// A process can exec, and its pid can pass to another.
constexpr Duration kExternalNameLife = std::chrono::seconds(1);

}  // namespace

ExternalProcessId ExternalProcesses::identify(Pid pid, Timestamp now, const NameOf& name_of) {
  const bool is_full = next_id_.value >= kMaxExternalProcesses;
  if (is_full && !known_.contains(pid)) pid = {0};
  Known& known = known_[pid];
  if (known.id && (is_full || now - known.named_at < kExternalNameLife)) return known.id;

  ProcessName process = pid.value == 0 ? ProcessName{"another process"} : name_of(pid);
  known.named_at = now;
  // A kernel worker's name changes with each job.
  if (known.id && (process.name == known.name || process.is_kernel_thread)) return known.id;
  known.id = {next_id_.value++};
  known.name = process.name;
  events_.add(ExternalProcessFound{known.id, pid, std::move(process.name), process.is_kernel_thread});
  return known.id;
}

}  // namespace rsvp
