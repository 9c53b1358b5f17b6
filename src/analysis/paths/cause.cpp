#include "analysis/paths/cause.h"

#include <fmt/core.h>

#include "analysis/frames/frame_figures.h"

namespace rsvp {

Cause explain(const Snapshot& /*snapshot*/, const Episode& episode, Duration expected,
              const Baseline& /*ordinary*/) {
  return {fmt::format("{} ms for {}", milliseconds_text(episode.length()), milliseconds_text(expected)),
          "an unknown cause"};
}

}  // namespace rsvp
