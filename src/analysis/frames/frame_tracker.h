#pragma once

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "analysis/frames/frame_classifier.h"
#include "analysis/frames/hitch_store.h"
#include "analysis/frames/scene_tracker.h"
#include "analysis/history/snapshot.h"
#include "model/events.h"

namespace rsvp {

// Classifies frames once a CaughtUp event has passed them, and maintains the snapshot's FrameRecord.
class FrameTracker {
 public:
  FrameTracker(std::size_t kept_frames, std::size_t kept_scene_runs)
      : kept_frames_(kept_frames), scenes_(kept_scene_runs) {}

  void set_target(std::optional<Duration> target) {
    if (classifier_) classifier_->set_target(target);
  }

  void add(Timestamp time, const FrameSourceChanged& event);
  void add(Timestamp time, const FrameEnded& event);
  void add(Timestamp time, const FramesLost& event);
  void add(Timestamp time, const SceneBegan& event);
  void add(Timestamp time, const SceneEnded& event);
  void add(Timestamp time, const InputSeen& event);

  // `state` must have its stack rows and names. Returns warnings.
  std::vector<Warning> catch_up(Timestamp until, bool is_last, const Snapshot& state, FrameRecord& record,
                                EpisodeSource& episodes);

  const SceneTracker& scenes() const { return scenes_; }
  void move_stacks(FrameRecord& record, const StackMove& move);

 private:
  struct Mark {
    Timestamp time;
    std::variant<FrameSourceChanged, FrameEnded, FramesLost, SceneBegan, SceneEnded, InputSeen> what;
  };

  void hold(Mark mark);
  void apply(const Mark& mark, FrameRecord& record, const FrameClassifier::Context& context);
  void change_source(const FrameSourceChanged& event, FrameRecord& record,
                     const FrameClassifier::Context& context);
  void end_frame(Timestamp time, const FrameEnded& event, const FrameRecord& record,
                 const FrameClassifier::Context& context);
  void note_thread(ThreadId thread);
  void enter(const SeenFrame& seen, const ClassifiedFrame& frame, FrameRecord& record,
             const HitchStore::Context& hitches);
  std::vector<Warning> publish(FrameRecord& record);

  std::size_t kept_frames_;
  std::vector<Mark> marks_;  // not yet caught up with
  std::optional<Timestamp> last_end_;
  bool has_input_ = false;  // since then
  std::optional<FrameClassifier> classifier_;
  FrameTotals totals_;
  bool totals_have_changed_ = false;
  bool has_long_doubt_ = false;
  std::array<ThreadId, 8> threads_{};  // on which frames have ended, the latest first
  unsigned returns_to_a_thread_ = 0;
  SceneTracker scenes_;
  HitchStore hitches_;
};

}  // namespace rsvp
