#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace rsvp::ui {

// Runs tasks in order on a thread of its own. A task must not throw.
class TaskThread {
 public:
  TaskThread();
  ~TaskThread() { finish(); }

  void post(std::function<void()> task);
  void drop_waiting_tasks();

  // Waits for the tasks posted so far. Later ones are ignored.
  void finish();

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool finishing_ = false;
  std::thread thread_;
};

}  // namespace rsvp::ui
