#pragma once

#include <memory>

#include "analysis/profile/frame_costs.h"
#include "ui/presenter/control.h"

namespace rsvp::ui {

// The costs per frame of the profile in view. Those of minutes of samples are summed in the background.
class FrameCostStore {
 public:
  explicit FrameCostStore(BackgroundRunner run_in_background) : run_(std::move(run_in_background)) {}

  // Null until they are known. While a live profile moves on, they may be those of a moment ago.
  std::shared_ptr<const FrameCosts> costs_of(const std::shared_ptr<const ProfileView>& profile);

 private:
  BackgroundRunner run_;
  bool is_summing_ = false;
  std::shared_ptr<const ProfileView> summed_;
  std::shared_ptr<const FrameCosts> costs_;
};

}  // namespace rsvp::ui
