#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>

#include "platform/files/files.h"
#include "symbols/jit/jit_listing.h"

namespace rsvp {

// Tells when the bytes of a growing file were written: after the last look that did not find them, and by the
// first that did. The file's modification time narrows that down.
class GrowthLog {
 public:
  explicit GrowthLog(RegularFile file);

  // Takes another look, which brings file() up to date.
  void look();
  const RegularFile& file() const { return file_; }

  // Looks every millisecond for the next few seconds, on a thread of its own.
  void watch_closely();

  // When the file reached this size. Later calls must not ask for less.
  TimeBounds time_of_size(std::uint64_t size);

 private:
  struct Growth {
    std::uint64_t size = 0;
    TimeBounds time;
    Timestamp last_write_from;
  };

  FileStatus note_status();

  RegularFile file_;
  std::mutex mutex_;
  std::deque<Growth> growths_;
  Growth last_;
  Timestamp looked_at_;
  std::atomic<Timestamp> watch_until_;
  std::atomic<bool> is_watching_ = false;
  std::jthread watcher_;
};

}  // namespace rsvp
