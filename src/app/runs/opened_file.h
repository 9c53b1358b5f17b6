#pragma once

#include <mutex>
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

  // These read the file again, and throw Error if it no longer holds the same run.
  void set_frame_target(std::optional<Duration> target);
  Snapshot read_until(Timestamp until) const;

 private:
  Snapshot read_again(const FrameRules& rules, std::optional<Timestamp> until) const;

  std::string path_;
  mutable std::mutex mutex_;
  Snapshot snapshot_;
};

}  // namespace rsvp
