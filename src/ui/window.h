#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "analysis/comparison/comparison.h"
#include "analysis/history/snapshot.h"
#include "model/disassembly.h"
#include "model/source_text.h"

namespace rsvp {

namespace ui {
class Dialog;
}

// What a view needs from the rest of rsvp. Each may be called from any thread. Those that return a
// message for the user throw Error when they fail.
struct ViewServices {
  std::function<Snapshot()> snapshot;
  SourceReader read_source;
  std::function<void(unsigned rate_hz)> set_rate;
  // "saved rsvp-game-1.txt". The report has the change from the baseline, unless that is null.
  std::function<std::string(const Snapshot&, const Query&, const PinnedProfile* baseline)> save_report;
  std::function<std::string()> profile_self;
  std::function<void(const std::string& name)> choose_frame_function;  // an empty name takes the choice back
  std::function<void(const std::string& name, bool begins)> mark_scene;
  std::function<bool()> interrupted;                           // by Ctrl-C, SIGTERM or the end of --duration
  std::function<void(bool paused)> pause_target;               // throws Error if it cannot
  std::function<std::string(const Snapshot&)> save_recording;  // of the run so far
  std::shared_ptr<const PinnedProfile> baseline;               // to compare with from the start
  bool is_recording = false;  // then nothing that acts on the target is needed
  CodeReader code;
  decltype(save_report) save_html_report;
  // These two read a recording again, which takes a while. They throw Error if that fails or is stopped.
  // Without a budget, frames are judged by their pace.
  std::function<void(std::optional<Duration> budget, const std::stop_token&)> set_frame_budget;
  std::function<Snapshot(Timestamp until, const std::stop_token&)> read_until;
  std::function<void()> watch_heap;  // with probes; a warning says if that fails
};

// In screen coordinates.
struct WindowGeometry {
  struct Corner {
    int x = 0;
    int y = 0;
  };

  int width = 0;
  int height = 0;
  std::optional<Corner> corner;  // the top left one
};

// Where the live view is shown: the window, or a terminal.
class Frontend {
 public:
  virtual ~Frontend() = default;

  // Shows the live profile until the user quits. `query` has the command line's threads and merges.
  virtual void run(const ViewServices& services, const Query& query) = 0;

  // Shows the dialog until it is over. False if the user closed the window or quit instead.
  virtual bool run(ui::Dialog& dialog, const std::function<bool()>& interrupted) = 0;
};

// The window exists from construction, so that a missing display is known before the target is touched.
class Window final : public Frontend {
 public:
  // Throws Error, with the cause, if there is no display or no usable OpenGL, or the build has no window.
  explicit Window(const std::optional<WindowGeometry>& geometry = {});
  ~Window() override;

  void run(const ViewServices& services, const Query& query) override;
  bool run(ui::Dialog& dialog, const std::function<bool()>& interrupted) override;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace rsvp
