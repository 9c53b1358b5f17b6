#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "app/push/push_destination.h"
#include "base/time.h"

namespace rsvp {

class PushClient;

struct PushLimits {
  std::size_t profiles = 30;  // five minutes
  std::size_t bytes = 8U << 20U;
  int attempts = 8;                                // for each profile
  Duration first_pause = std::chrono::seconds(1);  // after a failure; it doubles
  Duration longest_pause = std::chrono::seconds(60);
  Duration timeout = std::chrono::seconds(10);
  Duration timeout_at_end = std::chrono::seconds(3);  // for all that is left
};

// Sends profiles in order, on a thread of its own, so that no server can hold up the run.
class PushQueue {
 public:
  // Throws Error.
  explicit PushQueue(PushDestination destination, PushLimits limits = {});
  ~PushQueue();

  const PushDestination& destination() const { return destination_; }

  // Never waits. When the queue is full, the oldest goes.
  void add(std::string request);
  // Tells the user how many arrived. False if there were some, and none did.
  bool finish();

 private:
  void send_until_done();
  void drop_oldest();
  void stop(Duration timeout);

  PushDestination destination_;
  PushLimits limits_;
  std::unique_ptr<PushClient> client_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> waiting_;
  std::size_t bytes_ = 0;
  std::uint64_t added_ = 0;
  std::uint64_t sent_ = 0;
  std::atomic<Timestamp> give_up_at_ = Timestamp::max();
  std::thread thread_;
};

}  // namespace rsvp
