#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "capture/deep_stacks/outer_stack.h"
#include "platform/process/process.h"

namespace rsvp {

// Reads the outer stacks of deep threads at random moments, on a thread of its own, while they run. It never
// waits for its owner's work, since a gap in the reads costs the samples that fall into it.
class StackReader {
 public:
  static constexpr Duration kShortestInterval = std::chrono::microseconds(500);
  static constexpr Duration kLongestInterval = std::chrono::milliseconds(10);

  explicit StackReader(const Process& process);
  StackReader(const StackReader&) = delete;
  StackReader& operator=(const StackReader&) = delete;
  ~StackReader();

  struct Plan {
    std::map<Tid, std::vector<Address>> pages;  // in ascending order
    Duration interval = kShortestInterval;      // between reads
  };
  // `deep_time` is the weight of the truncated samples since the last call. It sets the budget for reads.
  void follow(Plan plan, Duration deep_time);

  struct Read {
    Tid tid;
    Range<Timestamp> when;
    std::vector<OuterStack::PageCopy> pages;
  };
  // In order of time.
  std::vector<Read> take();

  // Makes one last read, after all samples so far, and ends the thread.
  void stop();

 private:
  void run();
  Read read(Tid tid, const std::vector<Address>& pages, std::size_t& new_pages);

  const Process& process_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::shared_ptr<const Plan> plan_ = std::make_shared<Plan>();
  Duration deep_time_{};
  std::vector<Read> reads_;
  std::size_t untaken_pages_ = 0;
  bool is_stopping_ = false;

  // For the reading thread only. An unchanged page shares its words with the previous read.
  std::map<Tid, std::vector<OuterStack::PageCopy>> latest_;
  std::vector<OuterStack::PageWords> buffer_;
  std::thread thread_;
};

}  // namespace rsvp
