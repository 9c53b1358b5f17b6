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
    : job_(std::move(job)) {
  for (int worker = 0; worker < workers; ++worker) {
    threads_.emplace_back([this, name = name, worker](const std::stop_token& stop) {
      name_this_thread(name + "-" + std::to_string(worker + 1));
      work(stop, worker);
    });
  }
}

void WorkerPool::run() {
  std::unique_lock lock(mutex_);
  ++round_;
  busy_ = threads_.size();
  started_.notify_all();
  finished_.wait(lock, [this] { return busy_ == 0; });
}

void WorkerPool::work(const std::stop_token& stop, int worker) {
  std::unique_lock lock(mutex_);
  for (unsigned done = 0; started_.wait(lock, stop, [&] { return round_ != done; }); ++done) {
    lock.unlock();
    job_(worker);
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

}  // namespace demo
