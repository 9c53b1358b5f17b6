#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "app/history/event_queue.h"
#include "formats/recording/writer.h"
#include "platform/files/output_file.h"

namespace rsvp {

struct RecorderLimits {
  Duration interval = std::chrono::milliseconds(100);  // between writes
  std::size_t thin_above_bytes = 4U << 20U;            // of unwritten data
  std::size_t give_up_above_bytes = 64U << 20U;
  Duration timeout = std::chrono::seconds(30);  // at the end, with a reader that takes nothing
};

// Writes a recording as the run goes, on a thread of its own, so that no disk or pipe can hold up the events.
class Recorder {
 public:
  // Throws Error for a terminal.
  explicit Recorder(OutputFile file, RecorderLimits limits = {},
                    CommandLines command_lines = CommandLines::LeaveOut);

  const std::string& name() const { return file_.name(); }

  // Before the first event.
  void begin(const FrameRules& rules);
  // Never waits. While too much is unwritten, events are thinned and counted.
  void add(const Events& events);
  // Only now does an existing file lose its contents.
  void start_writing();

  // A source that can wait should do so while this holds.
  bool is_behind() const;
  bool has_failed() const;

  struct Outcome {
    std::uint64_t bytes = 0;
    std::optional<Warning> thinned;
  };
  // Waits until all is written, or until `gives_up` holds. Throws Error if the recording is not whole.
  Outcome finish(const std::function<bool()>& gives_up);

 private:
  void write_until_done(const std::stop_token& stop);
  void write(std::string_view bytes, const std::stop_token& stop);
  std::size_t backlog() const { return unwritten_ + writer_.sealed_bytes(); }

  OutputFile file_;
  RecorderLimits limits_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  RecordingWriter writer_;
  std::size_t unwritten_ = 0;  // of what has been taken from the writer
  std::uint64_t written_ = 0;
  Thinning thinning_;
  bool has_ended_ = false;
  std::optional<std::string> failure_;
  std::jthread thread_;
};

}  // namespace rsvp
