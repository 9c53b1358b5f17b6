#pragma once

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "analysis/frames/frame_record.h"
#include "analysis/history/snapshot.h"

namespace rsvp {

// Keeps the worst and the latest hitches, each with the ordinary frames near it. Slow frames that follow each
// other are kept as one hitch, a slow stretch.
class HitchStore {
 public:
  static constexpr std::size_t kWorst = 100;
  static constexpr std::size_t kLatest = 100;

  struct Context {
    const Snapshot& snapshot;
    std::function<Episode(ThreadId, Timestamp begin, Timestamp end)> trace;
    EpisodeSource& episodes;
    std::vector<Hitch>& hitches;
  };

  void add(const ClassifiedFrame& frame, ThreadId thread, SceneId scene, const Context& context);
  // No frame will continue the present stretch.
  void end_stretch(const Context& context);
  // Until a typical path has all its frames, gives its hitches the part that has been gathered so far.
  void publish(std::vector<Hitch>& hitches);
  void move_stacks(std::vector<Hitch>& hitches, const StackMove& move);

 private:
  // The slow frames since the last one that kept the pace.
  struct Stretch {
    Hitch sum;  // without an episode
    ThreadId thread;
    Timestamp begin;
    Timestamp end;
    Duration own_time{};
    std::set<FunctionId> functions;  // that its frames were seen in
    std::uint32_t doubtful = 0;
    std::uint32_t frames_kept = 0;  // how many of them its entry among the hitches covers
  };

  bool continues_stretch(const ClassifiedFrame& frame) const;
  void keep_stretch(const Context& context);
  void keep(Hitch hitch, Episode episode, const Context& context);
  void add_ordinary(const ClassifiedFrame& frame, ThreadId thread, const Context& context);

  Stretch stretch_;
  TypicalPath growing_;
  std::shared_ptr<const TypicalPath> current_ = std::make_shared<const TypicalPath>();  // for new hitches
  bool is_current_full_ = false;
  Duration typical_expected_{};
  Timestamp last_traced_;
  Timestamp last_kept_;
};

}  // namespace rsvp
