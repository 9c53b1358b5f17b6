#pragma once

#include <cstdint>

#include "capture/process/event_buffer.h"

namespace rsvp {

// The worst source first.
enum class FrameRank : std::uint8_t { Automatic, Named, Markers, Chosen };

// Which process's frames count. There is one series of frames, so the first process to show any keeps it,
// until it ends or another is clearly the one that the user watches: as a game is beside the launcher that
// started it.
class FramePresenter {
 public:
  explicit FramePresenter(EventBuffer& events) : events_(events) {}

  bool is(ProcessId process) const { return process == process_; }
  bool exists() const { return static_cast<bool>(process_); }

  // What a process has shown since the presenter's last frame.
  struct Claim {
    std::uint64_t frames = 0;
    std::uint64_t presenters_frames = 0;
  };
  // Call for each frame. True if it counts.
  bool admit(const ProcessFound& process, FrameRank rank, Claim& claim);
  void release(ProcessId process);

 private:
  EventBuffer& events_;
  ProcessId process_;
  FrameRank rank_ = FrameRank::Automatic;
  std::uint64_t frames_ = 0;
};

}  // namespace rsvp
