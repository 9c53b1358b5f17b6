#pragma once

#include <optional>
#include <vector>

#include "analysis/frames/frame_waits.h"

namespace rsvp {

// The part of a frame in which the program had nothing to do.
struct SpareTime {
  std::vector<SiteWaits::Span> spans;  // oldest first
  Duration time{};
  Duration longest{};
  WaitKind kind = WaitKind::Unknown;  // of the longest
  bool has_skipped_turns = false;     // it also slept outside the limiter, with nothing to draw
  bool is_guessed = false;            // it was spent polling the clock, which may also be work
};

// Learns a loop's pacing wait, which is where it waits for its next frame to be due or for input. It is the
// site at which most recent frames spent their spare time.
class PacingWait {
 public:
  void learn_from(const Snapshot& snapshot, const FrameWaits& frame);
  // Whether the loop itself makes the wait in which these frames spend their time, as a menu with a loop and
  // a limiter of its own does.
  bool is_loops_own(const Snapshot& snapshot, const WaitSite& site, const Episode& frames) const;

  SpareTime spare_time(const Snapshot& snapshot, const FrameWaits& frame) const;
  // Sets StackWeight::is_pacing.
  void mark(const Snapshot& snapshot, Episode& frame) const;

  const std::optional<WaitSite>& site() const { return site_; }
  // Whether the frames sleep for long in two places. Either may be the limiter, so neither is trusted.
  bool is_contested() const { return is_contested_; }
  void move_stacks(const StackMove& move);

 private:
  struct Vote {
    WaitSite site;  // empty for a frame that hardly waited
    bool is_contested = false;
  };

  bool is_idle_loop(const Snapshot& snapshot, const FrameWaits& frame, const SiteWaits& waits) const;

  std::vector<Vote> votes_;  // of the latest frames, oldest first
  bool is_contested_ = false;
  std::optional<WaitSite> site_;
};

}  // namespace rsvp
