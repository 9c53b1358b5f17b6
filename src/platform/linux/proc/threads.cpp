#include "platform/process/threads.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "platform/clock.h"
#include "platform/linux/cpu_abi.h"
#include "platform/linux/proc/cpu_presence.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"
#include "platform/linux/proc/refusal.h"
#include "platform/linux/ptrace/interrupted_calls.h"

namespace rsvp {
namespace {

bool has_schedstat() {
  static const bool present = [] {
    const std::string own = procfs::read("/proc/thread-self/schedstat");
    return !own.empty() && own != "0 0 0\n";
  }();
  return present;
}

std::optional<procfs::Stat> reread_stat(const Descriptor& file) {
  std::array<char, 1024> buffer;
  return procfs::parse_stat(procfs::reread(file, buffer));
}

}  // namespace

bool CpuPresence::is_on_cpu(const ThreadClock& clock, std::uint64_t departures) {
  const auto lead = static_cast<std::int64_t>(clock.runs - departures);
  const bool ran_without_a_switch =
      departures == departures_ && clock.runs == clock_.runs && clock.cpu_time > clock_.cpu_time;
  clock_ = clock;
  departures_ = departures;
  lead_while_away_ = ran_without_a_switch ? lead - 1 : std::clamp(lead_while_away_, lead - 1, lead);
  return lead > lead_while_away_;
}

// The thread's files in /proc, each opened at its first use.
struct ThreadProbe::Handles {
  enum File : std::uint8_t { Schedstat, Stat, Status, Syscall };

  const Descriptor& file(File which) {
    constexpr std::array kNames{"schedstat", "stat", "status", "syscall"};
    Descriptor& slot = files.at(which);
    if (slot || (which == Syscall && is_shielded_by_yama(process))) return slot;
    slot =
        procfs::open_file(fmt::format("{}/{}", tid.value, kNames.at(which)), process.handles().tasks.get());
    return slot;
  }

  const Process& process;
  Tid tid;
  CpuPresence presence;
  std::array<Descriptor, kMaxDescriptors> files;
};

ThreadProbe::ThreadProbe(const Process& process, Tid tid)
    : process_(&process), tid_(tid), handles_(std::make_unique<Handles>(Handles{process, tid})) {}
ThreadProbe::ThreadProbe() = default;
ThreadProbe::~ThreadProbe() = default;

void ThreadProbe::close_descriptors() {
  handles_->files = {};
}

std::optional<ThreadClock> ThreadProbe::clock() {
  if (!has_schedstat()) {
    const auto stat = reread_stat(handles_->file(Handles::Stat));
    return stat ? std::optional(ThreadClock{.cpu_time = stat->user_time + stat->system_time}) : std::nullopt;
  }
  std::array<char, 96> buffer;
  std::string_view text = procfs::reread(handles_->file(Handles::Schedstat), buffer);
  if (text.empty()) return std::nullopt;
  const Duration cpu_time(procfs::to_number(take_word(text)));
  const Duration queued_time(procfs::to_number(take_word(text)));
  return ThreadClock{cpu_time, procfs::to_number(take_word(text)), queued_time};
}

std::optional<ThreadStatus> ThreadProbe::status() {
  const auto stat = reread_stat(handles_->file(Handles::Stat));
  if (!stat) return std::nullopt;
  name_ = stat->name;
  return ThreadStatus{stat->name, stat->state, {stat->started_at_tick}, stat->is_io_worker, stat->user_time};
}

ThreadProbe::Place ThreadProbe::place(const ThreadClock& clock) {
  std::array<char, 8192> buffer;
  const std::string_view text = procfs::reread(handles_->file(Handles::Status), buffer);
  if (!procfs::field(text, "State").starts_with('R')) return Place::Blocked;

  // State R covers waiting for a CPU too.
  const std::string_view forced = procfs::field(text, "nonvoluntary_ctxt_switches");
  const std::uint64_t departures =
      procfs::to_number(procfs::field(text, "voluntary_ctxt_switches")) + procfs::to_number(forced);
  const bool on_cpu = !has_schedstat() || forced.empty() || handles_->presence.is_on_cpu(clock, departures);
  // status escapes some characters of the name, and stat does not.
  if (on_cpu && procfs::field(text, "Name") == name_) return Place::OnCpu;

  const auto stat = reread_stat(handles_->file(Handles::Stat));
  if (!stat || stat->state != ThreadState::Running) return Place::Blocked;
  name_ = stat->name;
  if (on_cpu) return Place::OnCpu;
  return stat->last_cpu == sched_getcpu() ? Place::BehindCaller : Place::Queued;
}

bool ThreadProbe::is_runnable() {
  std::array<char, 16> buffer;
  const std::string_view text = procfs::reread(handles_->file(Handles::Syscall), buffer);
  return text.empty() ? status().value_or(ThreadStatus{}).state == ThreadState::Running
                      : text.starts_with("running");
}

FragileWait ThreadProbe::fragile_wait() {
  std::array<char, 16> buffer;
  const std::string_view text = procfs::reread(handles_->file(Handles::Syscall), buffer);
  const bool is_in_a_call = !text.empty() && text[0] >= '0' && text[0] <= '9';
  const auto call = static_cast<long>(procfs::to_number(text));
  if (!is_in_a_call || !fails_when_stopped(call)) return FragileWait::None;
  return is_fragile_wait(call) ? FragileWait::UntilDue : FragileWait::UntilLeft;
}

std::optional<BlockedThread> ThreadProbe::copy_while_blocked(std::span<std::byte> room) {
  const auto before = clock();
  // "running", or the call and its arguments followed by the two pointers.
  std::array<char, 256> buffer;
  std::vector<std::string_view> words;
  for (std::string_view rest = procfs::reread(handles_->file(Handles::Syscall), buffer); rest.size() > 1;)
    words.push_back(take_word(rest));
  if (!before || words.size() < 3) return std::nullopt;

  BlockedThread thread{.time = monotonic_now(), .state = status().value_or(ThreadStatus{}).state};
  if (words.size() == kSystemCallRegisters.size() + 3) {
    thread.system_call = static_cast<long>(procfs::to_number(words[0]));
    for (std::size_t i = 0; i < kSystemCallRegisters.size(); ++i)
      thread.registers.set(kSystemCallRegisters[i], procfs::to_number(words[i + 1], 16));
  }
  const Address stack_pointer{procfs::to_number(words[words.size() - 2], 16)};
  thread.registers.set(kStackPointer, stack_pointer.value);
  thread.registers.set(kInstructionPointer, procfs::to_number(words.back(), 16));
  thread.stack = room.first(process_->read_memory(tid_, stack_pointer, room));
  thread.script = process_->python_frames().read(*process_, tid_);
  // If it ran meanwhile, the copy is of another moment than the registers.
  const auto after = clock();
  return after && !after->has_run_since(*before) ? std::optional(thread) : std::nullopt;
}

// glibc keeps the list of a thread's robust mutexes in that block, and tells the kernel so from the start.
std::optional<Address> thread_block_of(Tid thread) {
  std::uintptr_t head = 0;
  std::size_t size = 0;
  if (syscall(SYS_get_robust_list, thread.value, &head, &size) != 0 || head == 0) return std::nullopt;
  return Address{head};
}

struct NewThreadFinder::Handles {
  int tasks;
  Descriptor loadavg = procfs::open_file("/proc/loadavg");
  std::optional<int> last_tid = procfs::last_tid_handed_out(loadavg);
  std::vector<int> unclaimed;
};

NewThreadFinder::NewThreadFinder(const Process& process)
    : handles_(std::make_unique<Handles>(Handles{process.handles().tasks.get()})) {}
NewThreadFinder::~NewThreadFinder() = default;

std::optional<std::vector<Tid>> NewThreadFinder::new_threads() {
  constexpr int kMaxLookups = 32;
  auto& [tasks, loadavg, last_tid, unclaimed] = *handles_;
  const auto before = std::exchange(last_tid, procfs::last_tid_handed_out(loadavg));
  if (!before || !last_tid || *last_tid < *before || *last_tid - *before > kMaxLookups) return std::nullopt;

  std::vector<Tid> found;
  const auto claim = [&](int tid) {
    if (faccessat(handles_->tasks, std::to_string(tid).c_str(), F_OK, 0) != 0) return false;
    found.push_back({tid});
    return true;
  };
  // A number is handed out a moment before its thread appears, so each is checked twice.
  for (const int tid : std::exchange(unclaimed, {})) claim(tid);
  for (int tid = *before + 1; tid <= *last_tid; ++tid) {
    if (!claim(tid)) unclaimed.push_back(tid);
  }
  return found;
}

}  // namespace rsvp
