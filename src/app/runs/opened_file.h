#pragma once

#include <mutex>
#include <stop_token>
#include <string>

#include "analysis/history/snapshot.h"
#include "app/runs/playback.h"

namespace rsvp {

// A recording in a regular file, as the live view shows it. Any thread may use it.
class OpenedFile {
 public:
  // Reads all of `playback`, which is of `path`.
  OpenedFile(std::string path, Playback& playback, const FrameRules& rules);

  Snapshot snapshot() const;

  // These read the file again, and throw Error if it no longer holds the same run, or if they are stopped.
  void set_frame_target(std::optional<Duration> target, const std::stop_token& stop);
  Snapshot read_until(Timestamp until, const std::stop_token& stop) const;

 private:
  Snapshot read_again(const FrameRules& rules, std::optional<Timestamp> until,
                      const std::stop_token& stop) const;

  std::string path_;
  mutable std::mutex mutex_;
  Snapshot snapshot_;
};

}  // namespace rsvp
