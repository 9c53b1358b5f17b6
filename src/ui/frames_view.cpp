#include "ui/frames_view.h"

#include <algorithm>

#include "ui/resource_view.h"

namespace rsvp::ui {
namespace {

constexpr std::chrono::milliseconds kSliceLength{25};
constexpr std::chrono::seconds kFrameRateSpan{2};

std::vector<FrameSlice> slices_since(const FrameRecord& record, Timestamp since) {
  std::vector<FrameSlice> slices;
  const auto& frames = record.recent;
  const auto slot_of = [](Timestamp time) { return time.time_since_epoch() / kSliceLength; };
  for (std::size_t i =
           frames.partition_point([since](const JudgedFrame& frame) { return frame.end < since; });
       i < frames.size(); ++i) {
    const JudgedFrame& frame = frames[i];
    if (slices.empty() || slot_of(slices.back().end) != slot_of(frame.end))
      slices.push_back({frame.end - frame.length});
    FrameSlice& slice = slices.back();
    slice = {slice.begin, frame.end, std::max(slice.longest, frame.length), frame.expected,
             std::max<unsigned>(slice.dropped, frame.dropped)};
  }
  return slices;
}

}  // namespace

FramesView make_frames_view(const Snapshot& snapshot) {
  const FrameRecord& record = snapshot.frames;
  FramesView view{.slices = slices_since(record, snapshot.now - kGraphSpan),
                  .run = whole_run_figures(record)};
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
