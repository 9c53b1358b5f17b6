#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/frames/frame_totals.h"
#include "base/latest.h"
#include "model/events.h"

namespace rsvp {

struct SceneRun {
  std::string name;
  Timestamp begin;
  Timestamp end;
};

// Which scenes are open, and the totals of each.
class SceneTracker {
 public:
  using Scenes = std::shared_ptr<const std::vector<SceneId>>;

  explicit SceneTracker(std::size_t kept_runs) : runs_{kept_runs} {}

  void begin(Timestamp time, const std::string& name);
  void end(Timestamp time, const std::string& name);
  const Latest<SceneRun>& runs() const { return runs_; }
  std::vector<SceneRun> open_runs() const;

  // The scenes of a frame that ends now, innermost last: the open ones, and those wholly within it.
  Scenes end_frame();
  void count(const Scenes& scenes, const ClassifiedFrame* frame,
             const FrameRules& rules);  // null if unmeasured
  void forget_frames();

  // Returns new warnings.
  std::vector<Warning> publish(FrameRecord& record);

 private:
  struct Entry {
    Scene scene;
    FrameTotals totals;
    bool has_changed = true;
    bool is_in_frame = false;  // it began since the last frame ended
  };
  struct Open {
    std::string name;
    SceneId id;  // none past the limit
    Timestamp since;
  };

  SceneId find_or_add(const std::string& name, SceneId parent);
  void warn(Warning mistake);

  std::vector<Entry> entries_;
  std::vector<Open> open_;
  Latest<SceneRun> runs_;
  std::vector<SceneId> begun_in_frame_;
  Scenes of_last_frame_;  // null if the next frame's may differ
  std::vector<Warning> warnings_;
  std::size_t published_warnings_ = 0;
};

}  // namespace rsvp
