#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "analysis/profile/frame_costs.h"
#include "ui/episodes/page_view.h"
#include "ui/frames/frames_view.h"
#include "ui/functions/profile_view.h"
#include "ui/presenter/view_state.h"
#include "ui/resources/resource_view.h"
#include "ui/trees/detail_view.h"

namespace rsvp::ui {

struct CodeView;
struct FlameView;
struct LanesView;
struct ProcessesPageView;
struct ThreadsPageView;
struct TimelineView;

// Feedback on a command, shown for a few seconds.
struct Notice {
  std::string text;
  bool is_failure = false;
};

// Text for the clipboard.
struct Clipping {
  std::string text;
};

// An earlier part of a long recording, read again for the samples and switches that did not fit.
struct Excerpt {
  TimeRange time;
  std::shared_ptr<const Snapshot> snapshot;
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
  std::shared_ptr<const FrameCosts> frame_costs;  // null unless they are asked for, and known
  std::shared_ptr<const DetailView> detail;
  std::shared_ptr<const TimelineView> timeline;

  // Each is null while it is closed.
  std::shared_ptr<const CodeView> code;
  std::shared_ptr<const FlameView> flame;
  std::shared_ptr<const LanesView> lanes;
  std::shared_ptr<const ThreadsPageView> threads_page;
  std::shared_ptr<const ProcessesPageView> processes_page;

  bool is_recording = false;
  std::optional<Excerpt> excerpt;

  // These are live, even in a frozen view.
  Sampling sampling;
  std::optional<ExitStatus> exit;

  std::optional<Notice> notice;
  std::shared_ptr<const Clipping> clipping;  // the latest; a new pointer is a new copy
  std::uint64_t commands_done = 0;

  // The one that knows most about that time.
  const std::shared_ptr<const Snapshot>& snapshot_of(const TimeRange& time) const {
    return excerpt && excerpt->time.holds(time) ? excerpt->snapshot : snapshot;
  }
};

}  // namespace rsvp::ui
