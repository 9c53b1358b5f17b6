#include "ui/frames/frames_view.h"

#include <algorithm>

namespace rsvp::ui {
namespace {

constexpr int kMostSlices = 1800;
constexpr std::chrono::seconds kFrameRateSpan{2};

template <class Visit>
void for_each_frame_in(const FrameRecord& record, const TimeRange& range, Visit visit) {
  const auto& frames = record.recent;
  for (std::size_t i =
           frames.partition_point([&](const ClassifiedFrame& frame) { return frame.end <= range.after; });
       i < frames.size() && frames[i].end - frames[i].length < range.until; ++i) {
    visit(frames[i]);
  }
}

std::vector<FrameSlice> slices_across(const FrameRecord& record, const TimeRange& axis) {
  std::vector<FrameSlice> slices;
  const auto slot_of = [&](Timestamp time) {
    return time.time_since_epoch() / (axis.length() / kMostSlices);
  };
  for_each_frame_in(record, axis, [&](const ClassifiedFrame& frame) {
    if (slices.empty() || slot_of(slices.back().end) != slot_of(frame.end))
      slices.push_back({frame.end - frame.length});
    FrameSlice& slice = slices.back();
    slice = {slice.begin, frame.end, std::max(slice.longest, frame.length), frame.expected,
             std::max<unsigned>(slice.dropped, frame.dropped)};
  });
  return slices;
}

}  // namespace

FramesView make_frames_view(const Snapshot& snapshot, const TimeRange& axis,
                            const std::optional<TimeRange>& range) {
  const FrameRecord& record = snapshot.frames;
  FramesView view{.slices = slices_across(record, axis), .run = whole_run_figures(record)};
  for (const FrameSlice& slice : view.slices) {
    view.longest = std::max(view.longest, slice.longest);
    view.expected = std::max(view.expected, slice.expected);
  }
  if (range) {
    for_each_frame_in(record, *range, [&sum = view.in_range](const ClassifiedFrame& frame) {
      sum = {sum.frames + 1, sum.dropped + frame.dropped, std::max(sum.longest, frame.length)};
    });
  }
  if (snapshot.exit || record.recent.empty()) {
    view.latest = view.run;
    return view;
  }
  const Timestamp last = record.recent.back().end;
  view.latest = recent_figures(record, last - kFrameRateSpan);
  if (snapshot.now - last > kFrameRateSpan) view.silent_for = snapshot.now - last;
  return view;
}

}  // namespace rsvp::ui
