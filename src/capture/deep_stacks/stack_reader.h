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
    Duration interval = kShortestInterval;      // that is wanted between reads
  };
  // `deep_time` is that of the samples since the last call that outgrew their copy. It pays for the reads.
  void follow(Plan plan, Duration deep_time);

  struct Read {
    Tid tid;
    Range<Timestamp> when;
    std::vector<OuterStack::PageCopy> pages;
  };
  // In order of time.
  std::vector<Read> take();

  // Returns once a read has followed all that was sampled so far. There are none after that.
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

  // The reading thread's own. A page that has not changed shares its words with the read before.
  std::map<Tid, std::vector<OuterStack::PageCopy>> latest_;
  std::vector<OuterStack::PageWords> buffer_;
  std::thread thread_;
};

}  // namespace rsvp
