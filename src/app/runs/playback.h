#pragma once

#include <functional>
#include <memory>

#include "analysis/comparison/comparison.h"
#include "app/cli/command_line.h"
#include "app/history/live_history.h"
#include "formats/recording/first_part.h"
#include "formats/recording/reader.h"
#include "platform/files/input_file.h"

namespace rsvp {

// A file or pipe as a source of events.
class Playback {
 public:
  // Waits for the first events. Throws Error, with the cause, if there are none.
  explicit Playback(const std::string& path);

  const InputFile& file() const { return file_; }
  const FrameRules& rules() const { return reader_.rules(); }
  // Throws UsageError.
  void check_is_not_among(const std::vector<OutputChoice>& outputs) const;
  // It reads nothing but source code: a recording can name any file, and reports quote lines.
  // See SourceSearch::shows_scripts.
  SourceReader source_reader(bool is_for_screen = false) const;

  // In the recorded run's time. Before it is played.
  void end_after(Duration length) { first_part_.emplace(length); }

  // For a caller that needs a start before it plays the rest.
  Events take_first_events() { return std::exchange(first_, {}); }
  // Passes on all events, and those that conclude the run. `stops` is asked at least ten times a second.
  void play(const EventTap& tap, const std::function<bool()>& stops);
  // What ended it early. The events warn of it too.
  const std::optional<std::string>& damage() const { return reader_.damage(); }

 private:
  // Empty if none have come yet, and nothing at the end.
  std::optional<Events> read();

  InputFile file_;
  RecordingReader reader_;
  Events first_;
  std::optional<FirstPart> first_part_;
  std::string executable_;
};

// Null without --baseline. Throws Error.
std::shared_ptr<const PinnedProfile> load_baseline(const Options& options);

}  // namespace rsvp
