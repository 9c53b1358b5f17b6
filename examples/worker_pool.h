#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace demo {

// The name that profilers and debuggers show.
void name_this_thread(const std::string& name);

// Threads that each do their part of one job, once per call of run().
class WorkerPool {
 public:
  WorkerPool(const std::string& name, int workers, std::function<void(int worker)> job);

  void run();

 private:
  void work(const std::stop_token& stop, int worker);

  std::function<void(int)> job_;
  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  unsigned round_ = 0;
  std::size_t busy_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace demo
