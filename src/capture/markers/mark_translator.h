#pragma once

#include <functional>
#include <span>
#include <unordered_set>

#include "capture/frames/frame_source_selector.h"
#include "capture/markers/marked_scenes.h"

namespace rsvp {

// Turns marks into events. Marks from before the run only determine what is open at its start.
class MarkTranslator {
 public:
  using Identify = std::function<ThreadId(const Mark&)>;
  MarkTranslator(EventBuffer& events, FrameSourceSelector& frames, Identify identify, Timestamp run_began,
                 ProcessId process = kRootProcess)
      : events_(events),
        frames_(frames),
        identify_(std::move(identify)),
        run_began_(run_began),
        process_(process),
        scenes_(events) {}

  // In order of time.
  void translate(std::span<const Mark> marks);
  // Call if some marks were made that no ring holds, as before a fork.
  void note_unseen_marks();
  // Sent only the first time.
  void warn(Warning warning);

 private:
  void add_earlier(const Mark& mark);
  void add(const Mark& mark);
  void add_frame(const Mark& mark);
  void add_gap(const Mark& gap);
  void begin_transaction(const Mark& mark);
  void end_transaction(const Mark& mark);
  void lose_transactions(Timestamp time);

  EventBuffer& events_;
  FrameSourceSelector& frames_;
  Identify identify_;
  Timestamp run_began_;
  ProcessId process_;

  MarkedScenes scenes_;
  bool has_begun_ = false;
  bool had_frame_ = false;
  bool is_frame_length_unknown_ = false;
  // So that an end whose beginning was not sent is not sent either.
  std::unordered_set<std::uint64_t> open_transactions_;
  bool sent_all_beginnings_ = true;
  std::vector<Warning> warned_;
};

}  // namespace rsvp
