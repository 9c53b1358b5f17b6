#include "worker_pool.h"

#include <pthread.h>

namespace demo {

void name_this_thread(const std::string& name) {
#ifdef __APPLE__
  pthread_setname_np(name.c_str());
#else
  pthread_setname_np(pthread_self(), name.c_str());
#endif
}

WorkerPool::WorkerPool(const std::string& name, int workers, std::function<void(int)> job)
    : job_(std::move(job)), meeting_(workers + 1) {
  for (int worker = 0; worker < workers; ++worker) {
    threads_.emplace_back([this, name, worker] {
      name_this_thread(name + "-" + std::to_string(worker + 1));
      work(worker);
    });
  }
}

WorkerPool::~WorkerPool() {
  stopping_ = true;
  meeting_.arrive_and_wait();
}

void WorkerPool::run() {
  meeting_.arrive_and_wait();  // the start
  meeting_.arrive_and_wait();  // the end
}

void WorkerPool::work(int worker) {
  for (meeting_.arrive_and_wait(); !stopping_; meeting_.arrive_and_wait()) {
    job_(worker);
    meeting_.arrive_and_wait();
  }
}

}  // namespace demo
