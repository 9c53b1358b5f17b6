#pragma once

#include <deque>
#include <string>

#include "formats/recording/compacted_events.h"
#include "formats/recording/writer.h"

namespace rsvp {

// These keep more of a run than a History's limits do.
struct RecentLimits {
  std::size_t old_bytes = 12U << 20U;  // past this, parts are dropped once they are older than the span
  Duration span = std::chrono::minutes(6);
  std::size_t bytes = 64U << 20U;
  std::size_t part_bytes = 256U << 10U;  // small, since dropping a part decodes it
  Duration part_span = std::chrono::hours(1);
};

// The recording of a run's most recent minutes, kept in memory in case someone asks for it. Of dropped parts,
// only the definitions and the compacted state stay.
class RecentRecording {
 public:
  explicit RecentRecording(const FrameRules& rules, RecentLimits limits = {},
                           CommandLines command_lines = CommandLines::LeaveOut)
      : rules_(rules), limits_(limits), command_lines_(command_lines), writer_(command_lines) {}

  void add(const Events& events);
  // A reader judges all of the recording by the latest.
  void set_frame_target(std::optional<Duration> target) { rules_.target = target; }

  struct Copy {
    std::string bytes;  // a whole recording
    Duration length{};
    bool is_whole_run = true;
  };
  Copy copy();

  // The same in two steps, and without the warning that it lacks the start of the run. `last` says what it is
  // for.
  std::string excerpt() { return all_but_end(false); }
  static std::string with_end(std::string excerpt, const Events& last);

 private:
  // It can be read without those before it.
  struct Part {
    std::string bytes;
    Timestamp end;
  };

  void drop_oldest_part();
  std::string all_but_end(bool warns_of_missing_start);

  FrameRules rules_;
  RecentLimits limits_;
  CommandLines command_lines_;
  RecordingWriter writer_;
  std::string newest_part_;
  std::deque<Part> parts_;
  std::size_t bytes_ = 0;  // of `parts_`
  std::optional<Timestamp> start_;
  Timestamp now_;
  Timestamp part_began_;

  bool has_dropped_ = false;
  RecordingWriter dropped_definitions_;
  std::string definitions_;  // what that has written
  wire::CompactedEvents dropped_state_;
};

}  // namespace rsvp
