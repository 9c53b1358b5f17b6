#pragma once

#include <algorithm>
#include <utility>

#include "base/time.h"
#include "platform/process/threads.h"

// The suspending sampler's rules for one thread.
namespace rsvp {

// Keeps a thread's samples in proportion to its CPU time when rsvp itself picks the moments. Normally a
// thread that is caught running gets one sample. Only when it has drifted from its CPU time by more than
// chance would explain is a sample skipped, or counted more than once.
class SampleCredit {
 public:
  static constexpr int kTolerance = 2;
  // One stack never stands for more periods than this. Time beyond it is missed, and shown as lost.
  static constexpr int kMaxCount = 8;

  void earn(Duration cpu_time, Duration period) {
    unseen_ = {};
    owed_ = std::min(owed_ + cpu_time, period * (kTolerance + kMaxCount));
  }

  // The thread's clock stands still while it runs undisturbed, until the next scheduler tick.
  void presume_running(Duration time) { unseen_ += time; }

  bool may_sample(Duration period) const { return owed_ + unseen_ > -kTolerance * period; }

  // How many samples the next stack counts as.
  int spend(Duration period) {
    const int count =
        static_cast<int>(std::clamp<Duration::rep>(owed_ / period - kTolerance + 1, 1, kMaxCount));
    owed_ -= period * count;
    return count;
  }

 private:
  Duration owed_{};
  Duration unseen_{};
};

// When a running thread may be stopped without harm.
class StopPacing {
 public:
  bool may_stop(Timestamp now) const { return now >= backs_off_until_ && run_before_stop_ <= Duration{}; }

  // A thread is held for at most a tenth of its time. After an interrupted transfer it backs off much longer.
  void note_stop(Timestamp held_at, Timestamp released_at, bool broke_off_transfer) {
    backs_off_until_ = released_at + std::min((released_at - held_at) * kBackOffFactor, kLongestBackOff);
    if (!broke_off_transfer) return;
    backs_off_until_ = released_at + back_off_after_transfer_;
    back_off_after_transfer_ = std::min(2 * back_off_after_transfer_, kLongestBackOffAfterTransfer);
  }

  // True once in each long wait: the time to find out whether it is a fragile one.
  bool should_examine_wait(Timestamp now) {
    return now - active_at_ >= kLongWait && !std::exchange(knows_wait_, true);
  }
  // A thread that has just woken is still inside its call. Stopped there, a socket call whose time is up
  // fails with EINTR, and repeating it would double the timeout. So it must first run for a while.
  void note_wait(FragileWait wait) {
    if (wait == FragileWait::None) return;
    run_before_stop_ = kTimeToLeaveWait;
    needs_measured_run_ = wait == FragileWait::UntilLeft;
  }

  void note_activity(Timestamp now, Duration ran) {
    active_at_ = now;
    knows_wait_ = false;
    run_before_stop_ -= ran;
  }
  // It seems to be on a CPU, though its clock has not moved. It may as well have lost that CPU, to another
  // thread or the hypervisor, before it left its call.
  void presume_running(Duration time) {
    if (!needs_measured_run_) run_before_stop_ -= time;
  }

 private:
  static constexpr int kBackOffFactor = 9;
  static constexpr Duration kLongestBackOff = std::chrono::milliseconds(50);
  static constexpr Duration kLongestBackOffAfterTransfer = std::chrono::hours(1);
  static constexpr Duration kLongWait = std::chrono::milliseconds(20);
  static constexpr Duration kTimeToLeaveWait = std::chrono::milliseconds(1);

  Timestamp backs_off_until_;
  Duration back_off_after_transfer_ = std::chrono::seconds(5);
  Timestamp active_at_;
  bool knows_wait_ = false;
  Duration run_before_stop_{};
  bool needs_measured_run_ = false;
};

// Chooses between a full check of where a thread is, and a quick one that assumes that a runnable thread is
// on a CPU. The quick one is used unless the thread has lately had to wait for a CPU.
class CheckPacing {
 public:
  // Call at each check, with the thread's total time in the run queue.
  bool needs_full_check(Duration queued_time) {
    if (queued_time - std::exchange(queued_time_, queued_time) > kWaitedForCpu) quick_checks_ = -kFullChecks;
    // A full check also notices a new name.
    if (quick_checks_ == kMaxQuickChecks) quick_checks_ = -1;
    return quick_checks_++ < 0;
  }
  void note_slow_stop() { quick_checks_ = std::min(quick_checks_, -1); }

 private:
  static constexpr Duration kWaitedForCpu = std::chrono::microseconds(300);
  static constexpr int kFullChecks = 20;
  static constexpr int kMaxQuickChecks = 50;

  Duration queued_time_{};
  int quick_checks_ = -kFullChecks;  // in a row; negative while full checks are due
};

}  // namespace rsvp
