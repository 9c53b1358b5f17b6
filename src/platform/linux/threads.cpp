#include "platform/threads.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "platform/clock.h"
#include "platform/linux/interrupted_calls.h"
#include "platform/linux/process_handles.h"
#include "platform/linux/procfs.h"
#include "platform/linux/x86_64.h"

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

void ThreadProbe::close_descriptors() {
  schedstat_ = {};
  stat_ = {};
  status_ = {};
  syscall_ = {};
}

const Descriptor& ThreadProbe::file(Descriptor& slot, const char* name) const {
  if (!slot)
    slot = procfs::open_file(fmt::format("{}/{}", tid_.value, name), process_->handles().tasks.get());
  return slot;
}

std::optional<ThreadClock> ThreadProbe::clock() {
  if (!has_schedstat()) {
    const auto stat = reread_stat(file(stat_, "stat"));
    return stat ? std::optional(ThreadClock{.cpu_time = stat->user_time + stat->system_time}) : std::nullopt;
  }
  std::array<char, 96> buffer;
  std::string_view text = procfs::reread(file(schedstat_, "schedstat"), buffer);
  if (text.empty()) return std::nullopt;
  const Duration cpu_time(procfs::to_number(procfs::take_word(text)));
  const Duration queued_time(procfs::to_number(procfs::take_word(text)));
  return ThreadClock{cpu_time, procfs::to_number(procfs::take_word(text)), queued_time};
}

std::optional<ThreadStatus> ThreadProbe::status() {
  const auto stat = reread_stat(file(stat_, "stat"));
  if (!stat) return std::nullopt;
  name_ = stat->name;
  return ThreadStatus{stat->name, stat->state, {stat->started_at_tick}};
}

ThreadProbe::Place ThreadProbe::place(const ThreadClock& clock) {
  std::array<char, 8192> buffer;
  const std::string_view text = procfs::reread(file(status_, "status"), buffer);
  if (!procfs::field(text, "State").starts_with('R')) return Place::Blocked;

  // State R covers waiting for a CPU too.
  const std::string_view forced = procfs::field(text, "nonvoluntary_ctxt_switches");
  const std::uint64_t departures =
      procfs::to_number(procfs::field(text, "voluntary_ctxt_switches")) + procfs::to_number(forced);
  const bool on_cpu = !has_schedstat() || forced.empty() || presence_.is_on_cpu(clock, departures);
  // status escapes some characters of the name, and stat does not.
  if (on_cpu && procfs::field(text, "Name") == name_) return Place::OnCpu;

  const auto stat = reread_stat(file(stat_, "stat"));
  if (!stat || stat->state != ThreadState::Running) return Place::Blocked;
  name_ = stat->name;
  if (on_cpu) return Place::OnCpu;
  return stat->last_cpu == sched_getcpu() ? Place::BehindCaller : Place::Queued;
}

bool ThreadProbe::is_runnable() {
  std::array<char, 16> buffer;
  const std::string_view text = procfs::reread(file(syscall_, "syscall"), buffer);
  return text.empty() ? status().value_or(ThreadStatus{}).state == ThreadState::Running
                      : text.starts_with("running");
}

bool ThreadProbe::waits_in_fragile_call() {
  std::array<char, 16> buffer;
  const std::string_view text = procfs::reread(file(syscall_, "syscall"), buffer);
  const bool is_in_a_call = !text.empty() && text[0] >= '0' && text[0] <= '9';
  return is_in_a_call && fails_when_stopped(static_cast<long>(procfs::to_number(text)));
}

std::optional<BlockedThread> ThreadProbe::copy_while_blocked(std::span<std::byte> room) {
  const auto before = clock();
  // "running", or the call and its arguments followed by the two pointers.
  std::array<char, 256> buffer;
  std::vector<std::string_view> words;
  for (std::string_view rest = procfs::reread(file(syscall_, "syscall"), buffer); rest.size() > 1;)
    words.push_back(procfs::take_word(rest));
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
  // If it ran meanwhile, the copy is of another moment than the registers.
  const auto after = clock();
  return after && !after->has_run_since(*before) ? std::optional(thread) : std::nullopt;
}

BirthWatch::BirthWatch(const Process& process)
    : process_(process),
      loadavg_(procfs::open_file("/proc/loadavg")),
      last_tid_(procfs::last_tid_handed_out(loadavg_)) {}

std::optional<std::vector<Tid>> BirthWatch::newcomers() {
  constexpr int kMaxLookups = 32;
  const auto before = std::exchange(last_tid_, procfs::last_tid_handed_out(loadavg_));
  if (!before || !last_tid_ || *last_tid_ < *before || *last_tid_ - *before > kMaxLookups)
    return std::nullopt;

  std::vector<Tid> found;
  const auto claim = [&](int tid) {
    if (faccessat(process_.handles().tasks.get(), std::to_string(tid).c_str(), F_OK, 0) != 0) return false;
    found.push_back({tid});
    return true;
  };
  // A number is handed out a moment before its thread appears, so each gets a second look.
  for (const int tid : std::exchange(unclaimed_, {})) claim(tid);
  for (int tid = *before + 1; tid <= *last_tid_; ++tid) {
    if (!claim(tid)) unclaimed_.push_back(tid);
  }
  return found;
}

}  // namespace rsvp
