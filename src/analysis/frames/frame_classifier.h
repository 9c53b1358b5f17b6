#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/frames/frame_waits.h"
#include "analysis/frames/pace.h"

namespace rsvp {

struct SeenFrame {
  ThreadId thread;
  Timestamp begin;
  Timestamp end;
  Duration marked{};  // the length that its marker expected; zero if none
  std::shared_ptr<const std::vector<SceneId>> scenes;
  bool starts_with_its_work = false;  // the call that ended the last frame also draws or serves
  std::optional<FrameWaits> waits;    // looked up only when they matter

  Duration length() const { return end - begin; }
};

// Decides how long each frame should have taken, and whether it was late or idle. A long frame may be a hitch
// or the start of a slower pace, and only later frames show which. So it stays pending until the old pace
// returns or a new one has lasted. Results are announced in the order of the frames.
class FrameClassifier {
 public:
  struct Callbacks {
    std::function<FrameWaits(const SeenFrame&)> find_waits;
    std::function<void(const SeenFrame&, const ClassifiedFrame&, Expectation)> announce;
  };

  explicit FrameClassifier(std::optional<Duration> target = {}) : target_(target) {}

  void add(SeenFrame frame, const Callbacks& callbacks);
  // All frames up to this time have been added.
  void pass_time(Timestamp now, const Callbacks& callbacks);
  // Classifies the pending frames without waiting for more.
  void conclude(const Callbacks& callbacks);

 private:
  bool is_back_at_pace() const;
  bool has_lasted(Duration time, std::size_t frames) const;
  bool take_pace_from_pending(const Callbacks& callbacks);
  void classify_first(std::size_t count, bool follow, const Callbacks& callbacks);
  std::vector<Duration> pending_lengths() const;

  std::optional<Duration> target_;
  Pace pace_;
  std::vector<SeenFrame> pending_;
  Duration pending_time_{};
  Duration longest_pending_{};
  std::vector<Duration> unpaced_;  // the latest lengths of frames that no pace applied to
};

}  // namespace rsvp
