#pragma once

#include <barrier>
#include <functional>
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
  ~WorkerPool();

  void run();

 private:
  void work(int worker);

  std::function<void(int)> job_;
  std::barrier<> meeting_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace demo
