#pragma once

#include "ui/presenter/view.h"

namespace rsvp::ui {

struct TimelineView {
  TimeRange axis;
  Duration widest{};      // the span that shows all that is held
  bool ends_now = false;  // rather than in the past, or in a recording
  std::optional<TimeRange> pick;

  std::optional<TimeRange> range;
  std::shared_ptr<const std::vector<ThreadSlot>> run_slots;  // of a whole recording; otherwise null
  std::shared_ptr<const std::vector<ThreadSlot>> slots;      // in the range; without one, `run_slots`
  Timestamp slots_made_at;

  Duration step() const { return scale_for(axis.length()).step; }
};

// Of the picked hitch, frame or transaction.
std::optional<TimeRange> picked_time(const View& view);
// Of the selected slice, or else of the range, the step or the pick.
std::optional<TimeRange> selected_time(const View& view);

// The query that profiles and reports are made with: the state's, narrowed to the chosen time.
Query query_in_range(const View& view);

// Makes `resources`, `frames` and `timeline` from the view's snapshot and state.
// `is_same_data` says that only the axis has moved.
void renew_graphs(View& view, bool is_same_data = false);

}  // namespace rsvp::ui
