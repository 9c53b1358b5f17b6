#include "platform/process/threads.h"

#include <cstring>

#include "platform/clock.h"
#include "platform/macos/process/process_handles.h"
#include "platform/macos/registers.h"

namespace rsvp {
namespace {

// Twice the scheduler's quantum, at the end of which a running thread's clock is brought up to date.
constexpr Duration kLongestStillClock = std::chrono::milliseconds(20);

ThreadState state_in(const thread_basic_info& info) {
  if (info.suspend_count > 0) return ThreadState::Stopped;  // Mach calls that waiting
  switch (info.run_state) {
    case TH_STATE_RUNNING:
      return ThreadState::Running;
    case TH_STATE_WAITING:
      return ThreadState::Sleeping;
    case TH_STATE_UNINTERRUPTIBLE:
      return ThreadState::DiskWait;
    case TH_STATE_STOPPED:
      return ThreadState::Stopped;
    case TH_STATE_HALTED:
      return ThreadState::Ended;
    default:
      return ThreadState::Unknown;
  }
}

}  // namespace

struct ThreadProbe::Handles {
  std::optional<thread_basic_info> info() const {
    return thread ? macos::basic_info_of(thread->port.get()) : std::nullopt;
  }

  std::shared_ptr<const macos::MachThread> thread;
  Duration cpu_time{};
  std::optional<Timestamp> still_since;  // runnable, with that CPU time
};

ThreadProbe::ThreadProbe(const Process& process, Tid tid)
    : process_(&process),
      tid_(tid),
      handles_(std::make_unique<Handles>(Handles{process.handles().task.thread(tid)})) {}
ThreadProbe::~ThreadProbe() = default;

// It has none.
void ThreadProbe::close_descriptors() {}

std::optional<ThreadClock> ThreadProbe::clock() {
  const auto info = handles_->info();
  if (!info) return std::nullopt;
  return ThreadClock{.cpu_time = macos::cpu_time_in(*info),
                     .is_known_runnable = state_in(*info) == ThreadState::Running};
}

std::optional<ThreadStatus> ThreadProbe::status() {
  const auto info = handles_->info();
  if (!info) return std::nullopt;
  const auto more =
      macos::ask<thread_extended_info>(thread_info, handles_->thread->port.get(), THREAD_EXTENDED_INFO);
  if (!more) return std::nullopt;
  name_.assign(more->pth_name, strnlen(more->pth_name, sizeof more->pth_name));
  if (name_.empty()) name_ = process_->handles().task.program_name();
  return ThreadStatus{name_, state_in(*info), {handles_->thread->id.value}};
}

// Mach's "running" covers waiting for a CPU too, which shows only as a clock that stands still.
ThreadProbe::Place ThreadProbe::place(const ThreadClock& clock) {
  if (status().value_or(ThreadStatus{}).state != ThreadState::Running) {
    handles_->still_since.reset();
    return Place::Blocked;
  }
  const Timestamp now = monotonic_now();
  if (std::exchange(handles_->cpu_time, clock.cpu_time) != clock.cpu_time || !handles_->still_since)
    handles_->still_since = now;
  return now - *handles_->still_since > kLongestStillClock ? Place::Queued : Place::OnCpu;
}

bool ThreadProbe::is_runnable() {
  const auto info = handles_->info();
  return info && state_in(*info) == ThreadState::Running;
}

// Suspending breaks off no call.
FragileWait ThreadProbe::fragile_wait() {
  return FragileWait::None;
}

std::optional<BlockedThread> ThreadProbe::copy_while_blocked(std::span<std::byte> room) {
  const auto before = handles_->info();
  if (!before || before->run_state == TH_STATE_RUNNING) return std::nullopt;
  const auto registers = macos::registers_of(handles_->thread->port.get());
  if (!registers) return std::nullopt;

  const auto task = process_->handles().task.last_port();
  BlockedThread thread{monotonic_now(), state_in(*before),
                       system_call_at(*registers, macos::TaskMemory(task->get())), *registers,
                       room.first(process_->read_memory(tid_, {(*registers)[kStackPointer]}, room))};
  // Outside a call, a thread sleeps only with its whole task. A page fault is uninterruptible.
  if (thread.state == ThreadState::Sleeping && !thread.system_call) thread.state = ThreadState::Stopped;
  // If it ran meanwhile, the copy is of another moment than the registers.
  const auto after = handles_->info();
  const bool has_slept_on = after && after->run_state != TH_STATE_RUNNING &&
                            macos::cpu_time_in(*after) == macos::cpu_time_in(*before);
  return has_slept_on ? std::optional(thread) : std::nullopt;
}

// Nothing is cheaper than a list here.
struct NewThreadFinder::Handles {};

NewThreadFinder::NewThreadFinder(const Process& /*process*/) {}
NewThreadFinder::~NewThreadFinder() = default;

std::optional<std::vector<Tid>> NewThreadFinder::new_threads() {
  return std::nullopt;
}

}  // namespace rsvp
