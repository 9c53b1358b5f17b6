#include <elf.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cstring>
#include <thread>

#include "platform/clock.h"
#include "platform/linux/file_rights.h"
#include "platform/linux/proc/procfs.h"
#include "platform/linux/ptrace/stopped_call.h"
#include "platform/posix/extensions.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

constexpr int kExecStop = SIGTRAP | PTRACE_EVENT_EXEC << 8;
constexpr int kSystemCallStop = SIGTRAP | 0x80;
// The next stop usually comes within microseconds.
constexpr Duration kSpinForLoader = std::chrono::microseconds(200);
constexpr Duration kTimeoutForLoader = std::chrono::seconds(3);

// Traces a child from before its exec until its libraries are mapped, and lets it go when this ends. It asks
// only for stops that leave no signal behind, so the child goes on unharmed if rsvp is killed.
class LoaderStop {
 public:
  // Does nothing where ptrace is refused, or would cost the program the rights that its file gives it.
  LoaderStop(Pid child, const std::string& path)
      : child_(child),
        is_traced_(!file_grants_rights(path.c_str()) &&
                   ptrace(PTRACE_SEIZE, child.value, nullptr,
                          long{PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD}) == 0) {}
  LoaderStop(const LoaderStop&) = delete;
  LoaderStop& operator=(const LoaderStop&) = delete;
  ~LoaderStop() {
    const bool takes_signal = stop_ >> 8 == 0 && stop_ != kSystemCallStop;
    if (is_traced_) ptrace(PTRACE_DETACH, child_.value, nullptr, static_cast<long>(takes_signal ? stop_ : 0));
  }

  // True if the program is now stopped, with none of its own code run unless its loader is an unusual one.
  bool wait_until_loaded() {
    bool has_interrupted = false;
    if (!is_traced_ || !wait_for_stop(has_interrupted) || stop_ != kExecStop) return false;
    if (!has_loader()) return true;
    const Timestamp deadline = monotonic_now() + kTimeoutForLoader;
    while (!has_interrupted && monotonic_now() < deadline) {
      ptrace(PTRACE_SYSCALL, child_.value, nullptr, nullptr);
      if (!wait_for_stop(has_interrupted)) return false;
      if (stop_ != kSystemCallStop || has_protected_relocations()) break;
    }
    return true;
  }

 private:
  // False if the child has ended. The stop is only peeked at, so a signal stays with the child.
  bool wait_for_stop(bool& has_interrupted) {
    for (const Timestamp start = monotonic_now();;) {
      siginfo_t status{};
      const int result =
          waitid(P_PID, static_cast<id_t>(child_.value), &status, WEXITED | WNOHANG | WNOWAIT | __WALL);
      if (result != 0 || status.si_pid != 0) {
        stop_ = status.si_status;
        is_traced_ = result == 0 && (status.si_code == CLD_TRAPPED || status.si_code == CLD_STOPPED);
        return is_traced_;
      }
      const Duration waited = monotonic_now() - start;
      if (waited > kTimeoutForLoader && !std::exchange(has_interrupted, true))
        ptrace(PTRACE_INTERRUPT, child_.value, nullptr, nullptr);
      if (waited < kSpinForLoader) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(kSpinForLoader);
      }
    }
  }

  bool has_loader() const {
    const std::string entries = procfs::read(fmt::format("/proc/{}/auxv", child_.value));
    Elf64_auxv_t entry{};
    for (std::size_t offset = 0; offset + sizeof entry <= entries.size(); offset += sizeof entry) {
      std::memcpy(&entry, entries.data() + offset, sizeof entry);
      if (entry.a_type == AT_BASE) return entry.a_un.a_val != 0;
    }
    return false;
  }

  // Loaders map all libraries, then relocate each and make its tables read-only, and then run constructors.
  bool has_protected_relocations() const {
    const auto call = StoppedCall::read({child_.value});
    return call && call->number() == SYS_mprotect && call->later_argument(2) == PROT_READ &&
           call->result() == 0;
  }

  Pid child_;
  bool is_traced_ = false;
  int stop_ = 0;  // the signal, with the ptrace event above it
  JobStopDelay job_stop_delay_;
};

}  // namespace

void posix::hold_when_loaded(Pid child, const std::string& path, const std::function<void()>& let_exec,
                             const std::function<void()>& when_loaded) {
  LoaderStop hold(child, path);
  let_exec();
  if (hold.wait_until_loaded()) when_loaded();
}

}  // namespace rsvp
