#pragma once

#include <cstdint>
#include <optional>

#include "capture/frames/frame_presenter.h"
#include "capture/process/event_buffer.h"

namespace rsvp {

// For one process: lets the best source's frames through and no other's, so that each frame counts once.
class FrameSourceSelector {
 public:
  FrameSourceSelector(EventBuffer& events, FramePresenter& presenter, const ProcessFound& process)
      : events_(events), presenter_(presenter), process_(process) {}

  bool wants(FrameRank rank) const { return rank >= rank_; }
  FrameRank rank() const { return rank_; }
  // In any process, since the one that takes the keys need not be the one that draws.
  bool has_source() const { return presenter_.exists(); }

  // These do nothing for a rank that is not wanted. A source was not watched if its probe had to take turns.
  void add(FrameRank rank, const FrameSource& source, Timestamp end, FrameEnded frame,
           bool was_watched = true);
  void lose(FrameRank rank, Timestamp time, std::uint64_t frames);
  // For a source that loses frames before it has added any.
  void turn_to(FrameRank rank, const FrameSource& source, Timestamp time, bool was_watched = true);
  // The source has gone, and worse ones are wanted again.
  void withdraw(FrameRank rank);
  // Like withdraw(), and also discards the source's frames, which were not real ones.
  void retract(FrameRank rank, Timestamp time);

 private:
  EventBuffer& events_;
  FramePresenter& presenter_;
  const ProcessFound& process_;
  FramePresenter::Claim claim_;
  FrameRank rank_ = FrameRank::Automatic;
  std::optional<FrameSource> source_;
  std::uint64_t frames_ = 0;  // since the figures last started over
};

}  // namespace rsvp
