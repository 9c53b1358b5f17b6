#pragma once

#include "ui/view.h"

namespace rsvp::ui {

struct TimelineView {};

// The query that profiles and reports are made with: the state's, narrowed to the chosen time.
Query query_in_range(const ViewState& state);

// Makes `resources`, `frames` and `timeline` from the view's snapshot and state.
void renew_graphs(View& view);

}  // namespace rsvp::ui
