#pragma once

#include <memory>
#include <vector>

#include "analysis/frames/frame_record.h"

namespace rsvp {

struct SeenFrame {
  ThreadId thread;
  Timestamp begin;
  Timestamp end;
  Duration marked{};  // the length that its marker expected; zero if none
  std::shared_ptr<const std::vector<SceneId>> scenes;
  FrameSource::Kind source = FrameSource::Kind::Markers;
  bool has_input = false;

  Duration length() const { return end - begin; }
};

}  // namespace rsvp
