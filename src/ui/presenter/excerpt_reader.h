#pragma once

#include <functional>

#include "ui/presenter/control.h"
#include "ui/window.h"

namespace rsvp::ui {

// A long recording does not fit into memory, so its earlier samples and switches are dropped as it is read.
// When the user looks closely at such a time, this reads the file again up to there.
class ExcerptReader {
 public:
  ExcerptReader(const ViewServices& services, BackgroundRunner run, std::function<void(Excerpt)> show)
      : services_(services), run_(std::move(run)), show_(std::move(show)) {}

  // True if it has begun to read.
  bool read_if_needed(const View& view);
  void stop() { stop_.request_stop(); }

 private:
  const ViewServices& services_;
  BackgroundRunner run_;
  std::function<void(Excerpt)> show_;
  std::stop_source stop_;
  bool is_reading_ = false;
};

}  // namespace rsvp::ui
