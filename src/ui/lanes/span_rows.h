#pragma once

#include <string>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/history/time_range.h"

namespace rsvp::ui {

// A scene or a transaction.
struct NamedSpan {
  TimeRange time;
  std::string_view name;  // it lies in the snapshot
  bool is_open = false;
  bool is_outlier = false;
  int row = 0;
};

struct SpanRows {
  std::vector<NamedSpan> spans;
  int rows = 0;
  bool leaves_some_out = false;  // more overlapped than there are rows
};

// Those along the axis, in rows in which they do not overlap. Of those that end in one grain only the longest
// is kept, and longer ones get a row first.
SpanRows scene_rows(const Snapshot& snapshot, const TimeRange& axis, Duration grain, int most_rows);
SpanRows transaction_rows(const Snapshot& snapshot, const TimeRange& axis, Duration grain, int most_rows);

}  // namespace rsvp::ui
