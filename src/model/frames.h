#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace rsvp {

// What tells rsvp that a frame has ended.
struct FrameSource {
  enum class Kind : std::uint8_t {
    Markers,
    Function,      // one that the user named
    Presentation,  // such as glXSwapBuffers
    WindowSystem,  // such as xcb_put_image
  };

  Kind kind = Kind::Markers;
  std::string name;   // "markers", or the function's
  std::string probe;  // "uprobe" or "breakpoint"; empty for markers

  bool operator==(const FrameSource&) const = default;
};

// docs/reference/frames.md defines the figures that use these.
struct FrameRules {
  std::optional<Duration> target;  // from --target-fps, or set in the live view
  unsigned small_drop = 1;
  unsigned large_drop = 4;
  Duration slow = std::chrono::milliseconds(16);
  Duration frozen = std::chrono::milliseconds(700);

  bool operator==(const FrameRules&) const = default;
};

}  // namespace rsvp
