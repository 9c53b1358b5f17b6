#include "analysis/frames/frame_waits.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

using NameParts = std::span<const std::string_view>;

constexpr Duration kFinestSearch = std::chrono::milliseconds(1);

// These poll too, but for the display to take a frame or to answer a request.
constexpr auto kDisplayCalls = std::to_array<std::string_view>(
    {"SwapBuffers", "SwapWindow", "SDL_RenderPresent", "SDL_UpdateWindowSurface", "QueuePresent",
     "AcquireNextImage", "xcb_wait_for_reply", "xcb_wait_for_special_event", "xcb_request_check",
     "xcb_writev", "xcb_flush", "xcb_send_request", "_XReply", "XSync", "wl_display_roundtrip"});
// Stripped, so known only by their files.
constexpr auto kGraphicsDrivers =
    std::to_array<std::string_view>({"libGLX", "libEGL", "libvulkan", "libgallium", "libnvidia-", "_dri.so"});

bool has_any_part(const std::string& name, NameParts parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return name.find(part) != std::string::npos; });
}

bool is_in_display_call(const Snapshot& snapshot, StackId stack) {
  for (StackId row = stack; row; row = snapshot[row].parent) {
    const Location& location = snapshot[snapshot[row].location];
    if (location.module && has_any_part(snapshot[location.module].name, kGraphicsDrivers)) return true;
    for (const SourceFrame& frame : location.frames) {
      if (has_any_part(snapshot[frame.function].name, kDisplayCalls)) return true;
    }
  }
  return false;
}

// Many programs read input on a thread of its own. It differs from a worker that waits for an answer in that
// this frame gave it no work, and from the holder of a lock in how the frame's thread waited for it.
bool is_input_thread_asleep(const Snapshot& snapshot, const Episode& frame, const PathStep& wait) {
  const auto own = std::ranges::find(frame.path, frame.thread, &PathStep::thread);
  if (own == frame.path.end()) return false;
  return own->begin >= wait.end && wait.length() > kLongestPacingWait &&
         !(own->woken_in && waits_for_mutex(snapshot, own->woken_in)) &&
         !is_in_display_call(snapshot, own->woken_in);
}

bool is_wait_for_input(const Snapshot& snapshot, const Episode& frame, const PathStep& step) {
  if (step.state != Activity::Waiting || step.kind != WaitKind::Event) return false;
  if (is_in_display_call(snapshot, step.stack)) return false;
  return step.thread == frame.thread || is_input_thread_asleep(snapshot, frame, step);
}

FrameWaits waits_on_path(const Snapshot& snapshot, const Episode& frame) {
  FrameWaits waits;
  for (const PathStep& step : frame.path) {
    if (is_wait_for_input(snapshot, frame, step)) {
      waits.for_input.push_back({step.begin, step.end});
      waits.are_rough = waits.are_rough || step.pieces > 1;
    }
    const bool is_unknown_wait = step.state == Activity::Waiting && step.kind == WaitKind::Unknown;
    if (!is_unknown_wait && step.state != Activity::Unknown) continue;
    Duration sampled{};
    for (const StackWeight& weight : step.weights) {
      if (weight.tally.samples > 0) sampled += weight.tally.time;
    }
    waits.unknown += std::max(Duration{}, step.length() - sampled);
  }
  return waits;
}

}  // namespace

Duration FrameWaits::input_time() const {
  Duration sum{};
  for (const Span& wait : for_input) sum += wait.end - wait.begin;
  return sum;
}

FrameWaits waits_of(const Snapshot& snapshot, const EpisodeSource& episodes, ThreadId thread, Timestamp begin,
                    Timestamp end) {
  const auto between = [&](Timestamp from, Timestamp to) {
    return waits_on_path(snapshot, episodes.trace(thread, from, to));
  };
  FrameWaits whole = between(begin, end);
  if (!whole.are_rough) return whole;

  // The last waits say where the frame's work began. Close in on them until the path shows them singly.
  FrameWaits last = whole;
  while (last.are_rough && end - begin > kFinestSearch) {
    const Timestamp middle = begin + (end - begin) / 2;
    last = between(middle, end);
    if (last.for_input.empty()) {
      end = middle;
      last = between(begin, end);
    } else {
      begin = middle;
    }
  }
  if (last.for_input.empty()) return whole;
  const Duration earlier = whole.input_time() - last.input_time();
  if (earlier > Duration{}) last.for_input.insert(last.for_input.begin(), {begin - earlier, begin});
  last.unknown = whole.unknown;
  return last;
}

}  // namespace rsvp
