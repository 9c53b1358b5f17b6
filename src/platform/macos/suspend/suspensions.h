#pragma once

#include "platform/macos/mach/task.h"
#include "platform/macos/suspend/watchdog.h"

// The two ways to keep threads still. Each is false if it could not, and neither outlasts rsvp.
namespace rsvp::macos {

// Holds one thread, which the watchdog resumes if rsvp dies.
class ThreadSuspension {
 public:
  ThreadSuspension(const MachThread& thread, Watchdog::Note& note) : thread_(thread.port.get()), note_(note) {
    note_.thread = thread.id.value;
    note_.is_surely_suspended = thread_suspend(thread_) == KERN_SUCCESS;
  }
  ThreadSuspension(const ThreadSuspension&) = delete;
  ThreadSuspension& operator=(const ThreadSuspension&) = delete;
  ~ThreadSuspension() {
    if (note_.is_surely_suspended.exchange(false)) thread_resume(thread_);
    note_.thread = MachThreadId::kNone;
  }

  explicit operator bool() const { return note_.is_surely_suspended; }

 private:
  thread_act_t thread_;
  Watchdog::Note& note_;
};

// Holds all of a task's threads, new ones too, until the token is destroyed, as it is when rsvp dies.
class TaskSuspension {
 public:
  explicit TaskSuspension(const Port& task) {
    if (task_suspend2(task.get(), &token_) != KERN_SUCCESS) token_ = MACH_PORT_NULL;
  }
  TaskSuspension(const TaskSuspension&) = delete;
  TaskSuspension& operator=(const TaskSuspension&) = delete;
  ~TaskSuspension() {
    // Sending uses the token up. If the task has gone, it was not sent.
    if (*this && task_resume2(token_) == MACH_SEND_INVALID_DEST) const Port dead_name(token_);
  }

  explicit operator bool() const { return MACH_PORT_VALID(token_); }

 private:
  task_suspension_token_t token_ = MACH_PORT_NULL;
};

}  // namespace rsvp::macos
