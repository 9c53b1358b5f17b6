#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "analysis/query.h"
#include "analysis/snapshot.h"
#include "model/source_text.h"

namespace rsvp {

// What a live view needs from the rest of rsvp. Each may be called from any thread. The two that return a
// message for the user throw Error when they fail.
struct ViewServices {
  std::function<Snapshot()> snapshot;
  SourceReader read_source;
  std::function<void(unsigned rate_hz)> set_rate;
  std::function<std::string(const Snapshot&, const Query&)> save_report;  // "saved rsvp-game-1.txt"
  std::function<std::string()> profile_self;
  std::function<void(const std::string& name)> choose_frame_function;  // an empty name takes the choice back
  std::function<void(const std::string& name, bool begins)> mark_scene;
  std::function<bool()> interrupted;  // by Ctrl-C, SIGTERM or the end of --duration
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

// The window exists from construction, so that a missing display is known before the target is touched.
class Window {
 public:
  // Throws Error, with the cause, if there is no display or no usable OpenGL.
  Window();
  ~Window();

  // Shows the live profile until the user quits. `query` has the command line's threads and merges.
  void run(const ViewServices& services, const Query& query);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace rsvp
