#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/frames/pace.h"
#include "analysis/frames/pacing_wait.h"
#include "analysis/frames/seen_frame.h"

namespace rsvp {

// Decides how long each frame should have taken, and whether it was late or idle. One principle decides: a
// long frame is late, unless it spent the extra time in the loop's pacing wait. If it did, the program had
// nothing to draw, or has chosen a slower pace.
//
// Only the frames that follow can show a new pace. So frames that are off the pace stay pending until it
// returns, or for a second. Results are announced in the order of the frames.
class FrameClassifier {
 public:
  struct Context {
    const Snapshot& snapshot;
    const EpisodeSource& episodes;
    std::function<void(const SeenFrame&, const ClassifiedFrame&, Expectation)> announce;
  };

  explicit FrameClassifier(std::optional<Duration> target = {}) : target_(target) {}

  void set_target(std::optional<Duration> target) { target_ = target; }
  void add(SeenFrame frame, const Context& context);
  // All frames up to this time have been added.
  void pass_time(Timestamp now, const Context& context);
  // Classifies the pending frames without waiting for more.
  void conclude(const Context& context);

  const PacingWait& pacing_wait() const { return pacing_wait_; }
  void move_stacks(const StackMove& move) { pacing_wait_.move_stacks(move); }

 private:
  struct Frame {
    SeenFrame seen;
    FrameWaits waits;
  };

  // What the frames that were pending together turned out to be.
  enum class Run : std::uint8_t { Uneven, Steady, NewPace };

  static Frame with_waits(SeenFrame seen, const Context& context);
  // Whether the latest frames followed each other without a pause.
  bool is_running() const;
  Run try_pace(const std::vector<Frame>& run, const Context& context);
  bool was_idle(const Frame& frame, const SpareTime& spare, Duration expected, Expectation from,
                const Snapshot& snapshot) const;
  void classify(const Frame& frame, Run run, const Context& context);

  std::optional<Duration> target_;
  Pace pace_;
  PacingWait pacing_wait_;
  std::vector<SeenFrame> pending_;
  std::optional<Timestamp> last_turn_;
  std::size_t since_idle_ = 0;  // frames
};

}  // namespace rsvp
