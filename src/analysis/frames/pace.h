#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/time.h"

namespace rsvp {

// What is expected of a program that shows no deadline of its own.
inline constexpr Duration kAssumedFrame = Duration(std::chrono::seconds(1)) / 60;
// No display shows more, so a faster program drops no frames until it falls below this.
inline constexpr Duration kShortestPace = Duration(std::chrono::seconds(1)) / 240;

// Many loops without a limiter sleep for a millisecond, to let other programs run.
inline constexpr Duration kLongestYield = std::chrono::microseconds(1500);

struct FrameTimes {
  Duration length{};
  Duration spare{};     // in the pacing wait
  Duration display{};   // waiting for the display, which may be spare time or a slow GPU
  Duration unknown{};   // in waits that may be either
  Duration runnable{};  // without a CPU
  // From the end of the last frame's pacing wait to the end of this one's, or else its length. It does not
  // vary with what follows the wait, such as work or a lack of CPU.
  Duration period{};

  Duration waited() const { return spare + display + unknown; }
};

// What is usual among some frames. A few hitches do not affect it.
struct UsualFrame : FrameTimes {
  bool is_steady = false;
  bool is_timed = false;  // so even that a timer must end their waits, and not input

  // There must be at least one.
  static UsualFrame of(std::span<const FrameTimes> frames);
  // Whether something other than their work decides how long they take.
  bool is_paced() const;
};

// The length that a program means its frames to have. It follows the program to a faster pace freely, and to
// a slower one only if that is the program's choice.
class Pace {
 public:
  std::optional<Duration> expected() const;
  bool is_paced() const { return usual_ && usual_->is_paced(); }
  // The part of an ordinary frame that is not spare.
  Duration busy() const { return usual_ ? usual_->length - usual_->spare : Duration{}; }

  // Offers a run of frames that were all too slow for the pace. Returns whether it is the new pace.
  bool start_from(std::span<const FrameTimes> frames);
  // start_from() must have succeeded.
  void follow(const FrameTimes& frame);

 private:
  // Whether it runs as fast as it can, and faster than is assumed.
  bool has_no_deadline() const;
  // Whether frames like this one are slower because they wait longer for their turn.
  bool is_chosen(const UsualFrame& slower) const;
  bool take(UsualFrame frames);

  std::vector<FrameTimes> recent_;  // oldest first
  std::optional<UsualFrame> usual_;
  Duration shortest_{};  // of the paces since the program last chose one
  std::size_t since_update_ = 0;
};

}  // namespace rsvp
