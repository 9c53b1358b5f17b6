#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/token_bucket.h"
#include "platform/process/threads.h"
#include "platform/sources/switch_tracer.h"

namespace rsvp {

inline constexpr std::size_t kMaxBlockedStackBytes = 8U << 20U;

// Copies the stacks of threads whose present wait has none yet, without stopping them.
class BlockedStacks {
 public:
  struct Copy {
    Pid pid;
    Tid tid;
    BlockedThread thread;  // its stack is in `bytes`
    std::vector<std::byte> bytes;
    bool is_cut = false;  // there was more to be read
  };

  explicit BlockedStacks(const ProcessSet& processes) : processes_(processes) {}

  void note(const SwitchRecord& record);
  // This is about the wait that the thread was in, or about to begin, at that time.

  // Registers from a switch are kept, since they are more complete than those of a later copy.
  void try_again(Tid tid, Timestamp time, bool needs_more, const Registers& registers);

  // Copies within the budget, longest waits first.
  void copy_due(Timestamp now);
  std::vector<Copy> take() { return std::exchange(copies_, {}); }

  bool is_short_of_time() const { return budget_.share_left() < 0.5; }
  bool has_only_failed() const;

 private:
  struct Watched {
    Pid pid;
    Timestamp ran_at;
    std::optional<Timestamp> blocked_at;
    std::optional<std::list<Tid>::iterator> wanted;
    int attempts = 0;
    std::size_t copy_bytes = 64U << 10U;
    std::optional<Registers> registers;
  };
  Watched* still_in_wait(Tid tid, Timestamp time);
  void want(Tid tid, Watched& thread);
  void stop_wanting(Watched& thread);
  void copy(Tid tid, Watched& thread);

  const ProcessSet& processes_;
  std::unordered_map<Tid, Watched> threads_;
  std::list<Tid> wanted_;  // the longest wait first
  // A copy takes some 30 microseconds.
  TokenBucket budget_{600, std::chrono::seconds(2)};
  std::vector<Copy> copies_;
  std::unique_ptr<std::byte[]> buffer_;
  std::size_t young_turn_ = 0;
  std::size_t failures_ = 0;
  bool has_succeeded_ = false;
};

}  // namespace rsvp
