#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "capture/deep_stacks/outer_stack.h"
#include "platform/process.h"

namespace rsvp {

// Reads the outer stacks of deep threads at random moments, on a thread of its own, while they run.
class StackReader {
 public:
  static constexpr Duration kShortestInterval = std::chrono::microseconds(500);
  static constexpr Duration kLongestInterval = std::chrono::milliseconds(10);

  explicit StackReader(const Process& process);
  StackReader(const StackReader&) = delete;
  StackReader& operator=(const StackReader&) = delete;
  ~StackReader();

  // All that the reader shares with its owner.
  struct Shared {
    std::map<Tid, OuterStack> stacks;
    Duration interval = kShortestInterval;  // that is wanted between reads
    Duration deep_time{};                   // of all samples that outgrew their copy; it pays for the reads
  };
  void with_shared(const auto& use) {
    const std::scoped_lock lock(mutex_);
    use(shared_);
    if (is_idle_ && has_pages()) wake_.notify_one();
  }

  // Returns once a read has followed all that was sampled so far. There are none after that.
  void stop();

 private:
  bool has_pages() const;
  void run();
  void read(Tid tid, std::unique_lock<std::mutex>& lock);

  const Process& process_;
  std::mutex mutex_;
  std::condition_variable wake_;
  Shared shared_;
  bool is_idle_ = false;
  bool is_stopping_ = false;
  std::vector<OuterStack::PageWords> buffer_;
  std::thread thread_;
};

}  // namespace rsvp
