#pragma once

#include <functional>
#include <memory>

#include "analysis/comparison.h"
#include "app/command_line.h"
#include "app/live_history.h"
#include "formats/recording/reader.h"
#include "platform/input_file.h"

namespace rsvp {

// A file or pipe as a source of events.
class Playback {
 public:
  // Waits for the first events. Throws Error, with the cause, if there are none.
  explicit Playback(const std::string& path);

  const InputFile& file() const { return file_; }
  const FrameRules& rules() const { return reader_.rules(); }
  const std::string& executable() const { return executable_; }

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
  std::string executable_;
};

// Null without --baseline. Throws Error.
std::shared_ptr<const PinnedProfile> load_baseline(const Options& options);

}  // namespace rsvp
