#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ui/detail_view.h"
#include "ui/frames_view.h"
#include "ui/page_view.h"
#include "ui/profile_view.h"
#include "ui/resource_view.h"
#include "ui/view_state.h"

namespace rsvp::ui {

// The answer to a key, shown for a few seconds.
struct Notice {
  std::string text;
  bool is_failure = false;
};

// Everything that one frame shows. It never changes, and shares the parts that are renewed less often.
struct View {
  ViewState state;
  std::shared_ptr<const Snapshot> snapshot;  // the newest that any part was made from
  std::shared_ptr<const ResourceView> resources;
  std::shared_ptr<const FramesView> frames;
  ThreadsView threads;
  std::shared_ptr<const PageView> page = std::make_shared<const PageView>();
  std::shared_ptr<const ProfileView> profile;
  std::shared_ptr<const DetailView> detail;

  // These are live, even in a frozen view.
  Sampling sampling;
  std::optional<ExitStatus> exit;

  std::optional<Notice> notice;
  std::uint64_t commands_done = 0;
};

}  // namespace rsvp::ui
