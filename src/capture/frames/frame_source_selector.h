#pragma once

#include <cstdint>
#include <optional>

#include "capture/process/event_buffer.h"

namespace rsvp {

// Lets the best source's frames through and no other's, so that each frame counts once.
class FrameSourceSelector {
 public:
  // The worst first.
  enum class Rank : std::uint8_t { Automatic, Named, Markers, Chosen };

  explicit FrameSourceSelector(EventBuffer& events) : events_(events) {}

  bool wants(Rank rank) const { return rank >= rank_; }
  Rank rank() const { return rank_; }
  bool has_source() const { return source_.has_value(); }

  // These do nothing for a rank that is not wanted.
  void add(Rank rank, const FrameSource& source, Timestamp end, FrameEnded frame);
  void lose(Rank rank, Timestamp time, std::uint64_t frames);
  // For a source that loses frames before it has added any.
  void turn_to(Rank rank, const FrameSource& source, Timestamp time);
  // The source has gone, and worse ones are wanted again.
  void withdraw(Rank rank);
  // The same, for a source whose frames turn out to have been none.
  void retract(Rank rank, Timestamp time);

 private:
  EventBuffer& events_;
  Rank rank_ = Rank::Automatic;
  std::optional<FrameSource> source_;
  std::uint64_t frames_ = 0;  // since the figures last started over
};

}  // namespace rsvp
