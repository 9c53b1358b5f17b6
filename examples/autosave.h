#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "tracer.h"

namespace demo {

// Collects a replay, and every few seconds saves it on a thread of its own, to a file that has no name and
// so cannot be left behind.
class Autosave {
 public:
  Autosave();

  void record(const Image& frame);

 private:
  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any pause_;
  std::vector<std::uint32_t> replay_;
  std::jthread thread_;
};

}  // namespace demo
