#include "platform/sources/pause.h"

#include <sys/ptrace.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "platform/clock.h"
#include "platform/linux/ptrace/interrupted_calls.h"
#include "platform/linux/ptrace/tracee.h"
#include "platform/process/threads.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

// Until a stop has been repaired, rsvp's death could fail a wait. So polling starts fast, then backs off.
constexpr Duration kFirstPausePoll = std::chrono::microseconds(50);
constexpr Duration kLongestPausePoll = std::chrono::milliseconds(10);
constexpr Duration kPauseDeathCheckInterval = std::chrono::milliseconds(100);
// A thread that has yet to stop gets this long after the others have gone, to have its call repaired.
constexpr Duration kTimeoutAfterPause = std::chrono::milliseconds(200);
// Whether a running thread is in a call cannot be seen. After this much work without blocking, it is taken to
// have left its transfer.
constexpr Duration kWorkAfterTransfer = std::chrono::milliseconds(20);
constexpr int kRefusalsOfAPause = 20;

}  // namespace

// Stops every thread with ptrace, never with SIGSTOP, so that the kernel resumes them if rsvp dies. A thread
// can create others until it has stopped, so this goes in rounds:
//
//   1. Repair the system calls of the threads that have stopped since the last round (hold_stopped).
//   2. List the threads, and interrupt those not yet attached, the main thread last (ask_all). One that is
//      in the middle of a large transfer is left for a later round, since a stop would cut that short.
//
// The process is held once all had stopped before the list was made, and the list has no other thread. In
// attached_, a thread has no Tracee until it has stopped; erasing its Tracee detaches it.
class Pause::Holder {
 public:
  Holder(const Process& process, Listener listener)
      : process_(process), leader_{process.pid().value}, listener_(std::move(listener)) {}

  void run(const std::stop_token& stop) {
    prepare_to_trace("rsvp-pause");
    notify(Notice::Began);
    Timestamp next_check;
    bool holds_all = false;
    for (Duration interval = kFirstPausePoll;
         !stop.stop_requested() && !JobStopDelay::stop_is_waiting() && !process_.has_exited();
         interval = std::min(2 * interval, kLongestPausePoll)) {
      if (!holds_all) {
        // A thread can create others until it has stopped, so the list counts only after that.
        const bool all_have_stopped = hold_stopped();
        const std::size_t asked_before = asked_;
        holds_all = ask_all() && all_have_stopped;
        if (asked_ != asked_before) interval = kFirstPausePoll;
      } else if (monotonic_now() >= next_check) {
        next_check = monotonic_now() + kPauseDeathCheckInterval;
        acknowledge_deaths();
      }
      std::this_thread::sleep_for(interval);
    }
    release_held();
    notify(Notice::Ended);
    for (const Timestamp end = monotonic_now() + kTimeoutAfterPause; monotonic_now() < end;
         std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      const bool all_have_stopped = hold_stopped();
      release_held();
      if (all_have_stopped) break;
    }
  }

  void break_deadlock() {
    if (is_attaching_) acknowledge_deaths();
  }

 private:
  // The leader's status is for its parent to collect.
  void acknowledge_deaths() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [tid, held] : attached_) {
      const auto notice = peek_at(tid);
      if (notice && !is_stop(*notice) && tid != leader_) acknowledge_death(tid);
    }
  }

  void notify(Notice notice) {
    if (notified_.insert(notice).second) listener_(notice);
  }

  // True if there was no thread left to ask.
  bool ask_all() {
    std::vector<Tid> threads = process_.threads();
    // While the leader is held, the process's ignored signals would break into the others' waits.
    std::ranges::stable_partition(threads, [this](Tid tid) { return tid != leader_; });
    bool is_done = true;
    for (const Tid tid : threads) {
      if (attached_.contains(tid)) continue;
      ThreadProbe probe(process_, tid);
      const auto status = probe.status();
      if (status && (status->state == ThreadState::Ended || status->is_io_worker)) continue;
      is_done = false;
      if (status && !is_in_transfer(tid, probe)) ask(tid);
    }
    return is_done;
  }

  bool is_in_transfer(Tid tid, ThreadProbe& probe) {
    const Duration used = probe.clock().value_or(ThreadClock{}).cpu_time;
    const auto blocked = probe.copy_while_blocked({});
    if (!blocked) {
      const auto left_running = left_running_at_.find(tid);
      return left_running != left_running_at_.end() && used - left_running->second < kWorkAfterTransfer;
    }
    seen_waiting_[tid] = blocked->registers;
    if (blocked->state != ThreadState::Sleeping || !blocked->system_call ||
        !may_be_partly_done(*blocked->system_call, blocked->registers))
      return false;
    left_running_at_[tid] = used;
    notify(Notice::LeftTransferRunning);
    return true;
  }

  void ask(Tid tid) {
    is_attaching_ = true;
    const bool seized = ptrace(PTRACE_SEIZE, tid.value, nullptr, nullptr) == 0;
    const int error = errno;
    is_attaching_ = false;
    // An attached thread that execs turns up under the leader's tid.
    if (ptrace(PTRACE_INTERRUPT, tid.value, nullptr, nullptr) != 0 && !seized) {
      if (error != ESRCH && ++refusals_[tid] == kRefusalsOfAPause) notify(Notice::ThreadRefused);
      return;
    }
    ++asked_;
    const std::scoped_lock lock(mutex_);
    hold_if_stopped(tid, attached_[tid]);
  }

  void hold_if_stopped(Tid tid, std::optional<Tracee>& held) {
    const auto notice = peek_at(tid);
    if (!notice || !is_stop(*notice)) return;
    const auto seen = seen_waiting_.extract(tid);
    const auto stop = held.emplace(tid, notice->si_status)
                          .read_and_repair(seen ? std::optional(seen.mapped()) : std::nullopt);
    if (stop && stop->broke_off_transfer) notify(Notice::BrokeOffTransfer);
  }

  // True if all that were asked have stopped.
  bool hold_stopped() {
    acknowledge_deaths();
    const std::scoped_lock lock(mutex_);
    bool all_have_stopped = true;
    for (auto entry = attached_.begin(); entry != attached_.end();) {
      auto& [tid, held] = *entry;
      if (!held) hold_if_stopped(tid, held);
      // Asking again also makes up for a request that an exec has lost.
      const bool is_gone =
          !held && (ptrace(PTRACE_INTERRUPT, tid.value, nullptr, nullptr) != 0 || has_ended(tid));
      all_have_stopped = all_have_stopped && (held || is_gone);
      entry = is_gone && (tid == leader_ || !has_ended(tid)) ? attached_.erase(entry) : std::next(entry);
    }
    return all_have_stopped;
  }

  bool has_ended(Tid tid) const {
    return ThreadProbe(process_, tid).status().value_or(ThreadStatus{}).state == ThreadState::Ended;
  }

  // The leader is released first, for the same reason that ask_all() stops it last.
  void release_held() {
    const std::scoped_lock lock(mutex_);
    if (const auto leader = attached_.find(leader_); leader != attached_.end() && leader->second)
      attached_.erase(leader);
    std::erase_if(attached_, [](const auto& entry) { return entry.second.has_value(); });
  }

  const Process& process_;
  Tid leader_;
  Listener listener_;
  std::set<Notice> notified_;
  std::size_t asked_ = 0;
  std::atomic<bool> is_attaching_ = false;
  std::map<Tid, int> refusals_;
  std::map<Tid, Registers> seen_waiting_;
  std::map<Tid, Duration> left_running_at_;  // their CPU time when they were last found in a transfer
  std::mutex mutex_;                         // only the pause's own thread changes what it guards
  std::map<Tid, std::optional<Tracee>> attached_;
};

Pause::Pause(const Process& process, Listener listener)
    : holder_(std::make_unique<Holder>(process, std::move(listener))),
      thread_([this](const std::stop_token& stop) {
        const JobStopDelay delay;
        holder_->run(stop);
        has_ended_ = true;
      }) {}

Pause::~Pause() {
  thread_.request_stop();
  while (is_active()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

bool Pause::is_active() {
  holder_->break_deadlock();
  return !has_ended_;
}

}  // namespace rsvp
