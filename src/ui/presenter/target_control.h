#pragma once

#include "ui/presenter/control.h"
#include "ui/window.h"

namespace rsvp::ui {

// The keys that act on the target or on its capture, and so need it alive.
class TargetControl {
 public:
  explicit TargetControl(const ViewServices& services) : services_(services) {}

  Reply control(const Input& input, const View& view, ViewState& state, std::uint64_t ticks);

 private:
  Outcome step_rate(bool up, const View& view, std::uint64_t ticks);
  Outcome set_still(bool frozen, bool paused, ViewState& state) const;

  const ViewServices& services_;
  unsigned asked_rate_hz_ = 0;
  std::uint64_t asked_rate_until_ = 0;
};

}  // namespace rsvp::ui
