#include "ui/functions/frame_cost_store.h"

#include "analysis/history/run_detail.h"

namespace rsvp::ui {
namespace {

// They take some milliseconds.
constexpr std::uint64_t kMostEventsSummedAtOnce = 100'000;

std::uint64_t events_in(const ProfileView& view) {
  std::uint64_t events =
      view.query.measure().is_of_blocks ? view.profile.stacks_taken : view.profile.total.samples;
  if (!view.query.measure().has_waits) return events;
  for (const Timeline& timeline : view.snapshot->detail->timelines) events += timeline.entries.size();
  return events;
}

std::shared_ptr<const FrameCosts> sum_by_frame(const ProfileView& view) {
  return std::make_shared<const FrameCosts>(
      frame_costs(*view.snapshot, view.query, view.profile, view.order == Order::Total));
}

}  // namespace

std::shared_ptr<const FrameCosts> FrameCostStore::costs_of(
    const std::shared_ptr<const ProfileView>& profile) {
  const bool is_alike = summed_ && summed_->query == profile->query && summed_->order == profile->order;
  if (is_alike && summed_->snapshot == profile->snapshot) return costs_;
  if (events_in(*profile) <= kMostEventsSummedAtOnce) {
    summed_ = profile;
    return costs_ = sum_by_frame(*profile);
  }
  if (!std::exchange(is_summing_, true)) {
    run_([this, profile] {
      return [this, profile, costs = sum_by_frame(*profile)] {
        is_summing_ = false;
        summed_ = profile;
        costs_ = costs;
      };
    });
  }
  return is_alike ? costs_ : nullptr;
}

}  // namespace rsvp::ui
