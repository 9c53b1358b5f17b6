#include "platform/sources/suspender.h"

#include <csignal>
#include <thread>
#include <unordered_map>

#include "platform/clock.h"
#include "platform/macos/process/process_handles.h"
#include "platform/macos/process/refusal.h"
#include "platform/macos/registers.h"
#include "platform/macos/suspend/suspensions.h"
#include "platform/signals.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr int kMostWatchdogs = 3;
constexpr std::size_t kMostRememberedStops = 4096;

}  // namespace

std::optional<std::string> suspension_refusal(const Process& process) {
  if (*process.handles().task.living_port() || process.has_exited()) return std::nullopt;
  const auto facts = macos::facts_of(process.pid());
  if (!facts || facts->is_exiting || macos::awaits_launch(*facts)) return std::nullopt;
  return macos::explain_refusal(process.pid(), *facts);
}

class Suspender::Tracees {
 public:
  Tracees(const Process& process, WhileHeld while_held, AfterRelease after_release)
      : pid_(process.pid()),
        task_(process.handles().task),
        while_held_(std::move(while_held)),
        after_release_(std::move(after_release)) {}

  Answer serve(Tid tid) {
    const auto thread = task_.thread(tid);
    if (!thread) return Answer::NotNow;
    replace_ended_watchdog();
    const auto before = macos::basic_info_of(thread->port.get());
    // The watchdog could not distinguish someone else's suspension from rsvp's.
    if (!before || before->run_state != TH_STATE_RUNNING || before->suspend_count > 0) return Answer::NotNow;

    if (stopped_at_.size() > kMostRememberedStops) stopped_at_.clear();
    const Answer answer = hold_and_copy({tid, *thread, macos::cpu_time_in(*before), stopped_at_[tid]});
    if (answer == Answer::Served) after_release_(tid);
    const bool has_ended = answer == Answer::Refused && !macos::basic_info_of(thread->port.get());
    return has_ended ? Answer::NotNow : answer;
  }

 private:
  struct Subject {
    Tid tid;
    const macos::MachThread& thread;
    Duration cpu_time;
    Duration& cpu_time_at_last_stop;
  };

  void replace_ended_watchdog() {
    if (watchdogs_ == kMostWatchdogs || (watchdog_ && !watchdog_->has_ended())) return;
    ++watchdogs_;
    watchdog_.emplace(pid_);
  }

  Answer hold_and_copy(const Subject& subject) {
    const auto task = task_.last_port();
    const JobStopDelay delay;
    if (JobStopDelay::stop_is_waiting()) return Answer::NotNow;
    if (macos::Watchdog::Note* note = watchdog_->note()) {
      const macos::ThreadSuspension hold(subject.thread, *note);
      return hold ? copy(subject, *task) : Answer::Refused;
    }
    // This disturbs the other threads too, but is safe without a watchdog.
    const macos::TaskSuspension hold(*task);
    return hold ? copy(subject, *task) : Answer::Refused;
  }

  Answer copy(const Subject& subject, const macos::Port& task) {
    const auto info = macos::basic_info_of(subject.thread.port.get());
    const auto registers = macos::registers_of(subject.thread.port.get());
    if (!info || !registers) return Answer::Refused;
    const Stop stop{*registers, system_call_at(*registers, macos::TaskMemory(task.get())).has_value()};

    // Mach does not say whether a runnable thread has a CPU, but taking it off one brings its clock up to
    // date. One that was queued counts if it was cut off in new work, and not if it has only been woken.
    const Duration cpu_time = macos::cpu_time_in(*info);
    const bool has_run = std::exchange(subject.cpu_time_at_last_stop, cpu_time) != cpu_time;
    if (cpu_time == subject.cpu_time && (stop.in_system_call || !has_run)) return Answer::NotNow;
    while_held_(subject.tid, stop);
    return Answer::Served;
  }

  Pid pid_;
  macos::Task& task_;
  WhileHeld while_held_;
  AfterRelease after_release_;
  std::optional<macos::Watchdog> watchdog_;
  int watchdogs_ = 0;
  std::unordered_map<Tid, Duration> stopped_at_;  // by each thread's own clock
};

Suspender::Suspender(const Process& process, WhileHeld while_held, AfterRelease after_release)
    : tracees_(std::make_unique<Tracees>(process, std::move(while_held), std::move(after_release))) {
  // A handler that ran here would keep a thread held, and the Ctrl-Z handler waits for this thread.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  name_own_thread("rsvp-mach");
  wake_own_thread_promptly();
}

Suspender::~Suspender() = default;

// thread_suspend() returns with the thread off its CPU, so no request is ever left open.
Suspender::Answer Suspender::request(Tid tid, bool /*is_on_another_cpu*/) {
  return tracees_->serve(tid);
}

void Suspender::serve_until(Timestamp deadline) {
  std::this_thread::sleep_for(deadline - monotonic_now());
}

// An exec does not wait for rsvp.
void Suspender::break_deadlock() {}

}  // namespace rsvp
