#pragma once

#include "ui/presenter/view.h"

namespace rsvp::ui {

struct TimelineView {
  TimeRange axis;
  std::size_t level = 0;
  std::size_t widest_level = 0;  // shows all that is held
  std::optional<TimeRange> pick;

  std::optional<TimeRange> range;
  std::shared_ptr<const std::vector<ThreadSlot>> run_slots;  // of a whole recording; otherwise null
  std::shared_ptr<const std::vector<ThreadSlot>> slots;      // in the range; without one, `run_slots`
  Timestamp slots_made_at;

  AxisScale scale() const { return axis_scale(level); }
};

// The query that profiles and reports are made with: the state's, narrowed to the chosen time.
Query query_in_range(const ViewState& state);

// Makes `resources`, `frames` and `timeline` from the view's snapshot and state.
void renew_graphs(View& view);

}  // namespace rsvp::ui
