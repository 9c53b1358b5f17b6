#pragma once

#include <memory>
#include <vector>

#include "analysis/frames/frame_record.h"

namespace rsvp {

// Keeps the worst and the latest hitches, each with the ordinary frames near it.
class HitchStore {
 public:
  static constexpr std::size_t kWorst = 100;
  static constexpr std::size_t kLatest = 100;

  void add(const ClassifiedFrame& frame, ThreadId thread, SceneId scene, EpisodeSource& episodes,
           std::vector<Hitch>& hitches);
  // Until a typical path has all its frames, gives its hitches the part that has been gathered so far.
  void publish(std::vector<Hitch>& hitches);
  void move_stacks(std::vector<Hitch>& hitches, const StackMove& move);

 private:
  void add_ordinary(const ClassifiedFrame& frame, ThreadId thread, const EpisodeSource& episodes,
                    std::vector<Hitch>& hitches);

  TypicalPath growing_;
  std::shared_ptr<const TypicalPath> current_ = std::make_shared<const TypicalPath>();  // for new hitches
  bool is_current_full_ = false;
  Duration typical_expected_{};
  Timestamp last_traced_;
  Timestamp last_kept_;
};

}  // namespace rsvp
