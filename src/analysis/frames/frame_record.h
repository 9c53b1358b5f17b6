#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/paths/baseline.h"
#include "model/frames.h"
#include "model/paged_vector.h"

namespace rsvp {

struct JudgedFrame {
  Timestamp end;
  Duration length{};  // without the time that it waited for input
  Duration expected{};
  std::uint8_t dropped = 0;
  bool is_idle = false;  // it is long only because the program waited for input
};

struct Hitch {
  std::shared_ptr<const Episode> episode;
  std::shared_ptr<const Baseline> ordinary;  // the frames around it; never null
  Duration expected{};
  std::uint8_t dropped = 0;
};

// What a snapshot knows of frames.
struct FrameRecord {
  FrameRules rules;
  std::optional<FrameSource> source;
  PagedVector<JudgedFrame, 1024> recent;  // oldest first
  std::vector<Hitch> hitches;             // the worst and the latest, oldest first
};

}  // namespace rsvp
