#include "platform/sources/suspender.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "platform/clock.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"
#include "platform/linux/proc/refusal.h"
#include "platform/linux/ptrace/tracee.h"
#include "platform/process/process_list.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

// A thread on another CPU stops within microseconds. Sleeping for that would hold it until rsvp woke up.
constexpr Duration kSpinForStop = 60us;
// At the end, a thread that has yet to stop gets this long, so that its system call can still be repaired.
constexpr Duration kTimeoutAtEnd = 200ms;

// SIGCHLD goes to any one of rsvp's threads. So where several wait for stops, each also looks this often.
constexpr Duration kSharedSignalTimeout = 100us;
std::atomic<int> suspender_count = 0;

AccessFacts facts_without_own_tracer(const Process& process) {
  AccessFacts facts = gather_access_facts(process);
  if (facts.tracer && procfs::open_directory("/proc/self/task/" + std::to_string(facts.tracer.value)))
    facts.tracer = {};
  return facts;
}

}  // namespace

std::optional<std::string> suspension_refusal(const Process& process) {
  // Another rsvp shows as a tracer for moments at a time.
  AccessFacts facts = facts_without_own_tracer(process);
  for (int attempt = 0; facts.tracer && attempt < 10; ++attempt) {
    std::this_thread::sleep_for(1300us);
    facts = facts_without_own_tracer(process);
  }
  // Opening the memory passes the same checks as attaching.
  const Descriptor thread = procfs::open_living_thread(process.handles().directory);
  const bool denied = is_shielded_by_yama(process) || (thread && !procfs::open_file("mem", thread.get()) &&
                                                       (errno == EACCES || errno == EPERM));
  if (process.has_exited() || !(denied || facts.tracer || facts.seccomp_blocks_ptrace)) return std::nullopt;
  return explain_no_ptrace(facts);
}

// The one place that waits on attached threads.
class Suspender::Tracees {
 public:
  Tracees(const Process& process, WhileHeld while_held, AfterRelease after_release)
      : leader_{process.pid().value},
        while_held_(std::move(while_held)),
        after_release_(std::move(after_release)) {}

  Answer attach(Tid tid) {
    {
      const std::scoped_lock lock(mutex_);
      if (!attached_.try_emplace(tid).second) return Answer::NotNow;
    }
    if (JobStopDelay::stop_is_waiting()) return forget(tid, Answer::NotNow);
    const bool seized = ptrace(PTRACE_SEIZE, tid.value, nullptr, nullptr) == 0;
    const int error = errno;
    // This works only on a thread that is ours, as the leader is if an attached thread has exec'd.
    const bool interrupted = ptrace(PTRACE_INTERRUPT, tid.value, nullptr, nullptr) == 0;
    if (!seized && !interrupted) return forget(tid, error == ESRCH ? Answer::NotNow : Answer::Refused);
    if (!interrupted) follow_exec();
    return Answer::Asked;
  }

  // An attached thread that execs takes the leader's tid, and may have lost the request to stop on the way.
  void follow_exec() const { ptrace(PTRACE_INTERRUPT, leader_.value, nullptr, nullptr); }

  void serve_stopped() {
    while (any()) {
      siginfo_t status{};
      if (waitid(P_ALL, 0, &status, kPeek | __WNOTHREAD) != 0) return forget_all();
      const Tid tid{status.si_pid};
      if (status.si_pid == 0) return;
      if (is_stop(status)) {
        if (!serve(tid, status.si_status)) continue;
      } else if (tid == leader_) {
        // Its parent hears of the exit only once the tracer has taken note. If that is rsvp, the status must
        // stay.
        if (parent_of(Pid{tid.value}) != own_pid()) acknowledge_death(tid);
        return forget_all();
      } else {
        acknowledge_death(tid);
      }
      forget(tid, Answer::NotNow);
    }
  }

  void acknowledge_deaths() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [tid, delay] : attached_) {
      const auto status = peek_at(tid);
      if (status && !is_stop(*status) && tid != leader_) acknowledge_death(tid);
    }
  }

  bool any() {
    const std::scoped_lock lock(mutex_);
    return !attached_.empty();
  }

  bool has(Tid tid) {
    const std::scoped_lock lock(mutex_);
    return attached_.contains(tid);
  }

 private:
  bool serve(Tid tid, int stop) {
    Tracee held(tid, stop);
    const auto state = held.read_and_repair();
    if (state) while_held_(tid, *state);
    if (!held.release()) return false;
    if (state) after_release_(tid);
    return true;
  }

  Answer forget(Tid tid, Answer answer) {
    const std::scoped_lock lock(mutex_);
    attached_.erase(tid);
    return answer;
  }

  // Also clears out the old tid of a thread that took the leader's by exec.
  void forget_all() {
    const std::scoped_lock lock(mutex_);
    attached_.clear();
  }

  Tid leader_;
  WhileHeld while_held_;
  AfterRelease after_release_;
  std::mutex mutex_;
  std::map<Tid, JobStopDelay> attached_;
};

Suspender::Suspender(const Process& process, WhileHeld while_held, AfterRelease after_release)
    : tracees_(std::make_unique<Tracees>(process, std::move(while_held), std::move(after_release))) {
  prepare_to_trace("rsvp-ptrace");
  ++suspender_count;
}

Suspender::~Suspender() {
  const Timestamp deadline = monotonic_now() + kTimeoutAtEnd;
  while (tracees_->any() && monotonic_now() < deadline) serve_until(monotonic_now() + 1ms);
  --suspender_count;
}

Suspender::Answer Suspender::request(Tid tid, bool is_on_another_cpu) {
  const Answer answer = tracees_->attach(tid);
  if (answer != Answer::Asked) return answer;
  const Timestamp deadline = monotonic_now() + (is_on_another_cpu ? kSpinForStop : Duration{});
  do {
    tracees_->serve_stopped();
  } while (tracees_->has(tid) && monotonic_now() < deadline);
  return tracees_->has(tid) ? Answer::Asked : Answer::Served;
}

void Suspender::serve_until(Timestamp deadline) {
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  for (tracees_->serve_stopped(); tracees_->any(); tracees_->serve_stopped()) {
    const Duration left = deadline - monotonic_now();
    if (left <= Duration{}) return tracees_->follow_exec();
    const timespec timeout = to_timespec(suspender_count > 1 ? std::min(left, kSharedSignalTimeout) : left);
    sigtimedwait(&child, nullptr, &timeout);
  }
  const timespec until = to_timespec(deadline.time_since_epoch());
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr);
}

void Suspender::break_deadlock() {
  tracees_->acknowledge_deaths();
}

}  // namespace rsvp
