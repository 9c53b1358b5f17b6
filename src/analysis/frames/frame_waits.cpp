#include "analysis/frames/frame_waits.h"

#include <algorithm>

#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

constexpr Duration kFinestSearch = std::chrono::milliseconds(1);

bool is_in_display_call(const Snapshot& snapshot, StackId stack) {
  return has_function_that(&FunctionClass::waits_for_display, snapshot, stack);
}

// Many programs read input on a separate thread. Unlike a worker, that thread got no work from this frame.
// Unlike with a lock holder, the frame's thread did not wait for it on a mutex.
bool is_input_thread_asleep(const Snapshot& snapshot, const Episode& frame, const PathStep& wait) {
  bool was_given_work = false;
  const PathStep* before = nullptr;
  for (const PathStep& step : frame.path) {
    if (step.thread == frame.thread && step.begin >= wait.end) {
      return !was_given_work && !(step.woken_in && waits_for_mutex(snapshot, step.woken_in)) &&
             !is_in_display_call(snapshot, step.woken_in);
    }
    if (before != nullptr && before->thread == frame.thread && step.thread != frame.thread)
      was_given_work = step.link != PathStep::Link::Awaited;
    before = &step;
  }
  return false;
}

// Where the waker is unknown, this tells a wait for input from one for a busy worker.
bool was_program_quiet(const Snapshot& snapshot, const PathStep& wait) {
  Duration sampled{};
  std::size_t next = first_after(snapshot.cpu.recent, wait.begin);
  for (; next < snapshot.cpu.recent.size() && snapshot.cpu.recent[next].time < wait.end; ++next) {
    sampled += snapshot.cpu.recent[next].weight;
    if (sampled > wait.length() / 8) return false;
  }
  return true;
}

bool is_wait_for_input(const Snapshot& snapshot, const Episode& frame, const PathStep& step,
                       const InputWaitSite& input_site) {
  if (input_site.place && step.length() > input_site.above && could_be_input_wait(snapshot, frame, step) &&
      functions_of(snapshot, step.stack) == input_site.place)
    return true;
  if (step.state != Activity::Waiting || step.kind != WaitKind::Event) return false;
  if (is_in_display_call(snapshot, step.stack)) return false;
  if (step.thread == frame.thread) return true;
  // After work of its own, the frame may be waiting for a job that an earlier one began.
  const bool did_nothing_first = step.begin - frame.begin < kFinestSearch;
  return did_nothing_first && step.length() > kLongestPacingWait &&
         is_input_thread_asleep(snapshot, frame, step);
}

FrameWaits waits_on_path(const Snapshot& snapshot, const Episode& frame, const InputWaitSite& input_site) {
  FrameWaits waits{.are_provisional = input_site.is_undecided};
  for (const PathStep& step : frame.path) {
    if (is_wait_for_input(snapshot, frame, step, input_site)) {
      if (waits.for_input.empty()) waits.first_input_wait = step.begin;
      waits.for_input.push_back({step.begin, step.end});
      waits.are_rough = waits.are_rough || step.pieces > 1;
    }
    const bool is_unknown_wait = step.state == Activity::Waiting && step.kind == WaitKind::Unknown;
    if (!is_unknown_wait && step.state != Activity::Unknown) continue;
    Duration sampled{};
    for (const StackWeight& weight : step.weights) {
      if (weight.tally.samples > 0) sampled += weight.tally.time();
    }
    waits.unknown += std::max(Duration{}, step.length() - sampled);
  }
  return waits;
}

}  // namespace

bool could_be_input_wait(const Snapshot& snapshot, const Episode& frame, const PathStep& step) {
  if (step.state != Activity::Waiting || !step.stack) return false;
  const bool is_own = step.thread == frame.thread;
  // Another thread that sleeps and then wakes this one is a timer. This one's own sleep is its pace.
  const bool is_of_that_kind = step.kind == WaitKind::Stream ||
                               (!is_own && (step.kind == WaitKind::Sleep || step.kind == WaitKind::Event)) ||
                               (step.kind == WaitKind::Lock && !waits_for_mutex(snapshot, step.stack) &&
                                was_program_quiet(snapshot, step));
  return is_of_that_kind && !is_in_display_call(snapshot, step.stack) &&
         (is_own || is_input_thread_asleep(snapshot, frame, step));
}

Duration FrameWaits::input_time() const {
  Duration sum{};
  for (const Span& wait : for_input) sum += wait.end - wait.begin;
  return sum;
}

FrameWaits waits_of(const Snapshot& snapshot, const EpisodeSource& episodes, const Episode& frame,
                    const InputWaitSite& input_site) {
  const auto between = [&](Timestamp from, Timestamp to) {
    return waits_on_path(snapshot, episodes.trace(frame.thread, from, to), input_site);
  };
  FrameWaits whole = waits_on_path(snapshot, frame, input_site);
  if (!whole.are_rough) return whole;

  // The last waits show where the frame's work began. Bisect until the path lists them separately.
  FrameWaits last = whole;
  Timestamp begin = frame.begin;
  Timestamp end = frame.end;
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
  whole.first_input_wait = frame.begin;  // the sums leave its place unknown
  if (last.for_input.empty()) return whole;
  const Duration earlier = whole.input_time() - last.input_time();
  if (earlier > Duration{}) last.for_input.insert(last.for_input.begin(), {begin - earlier, begin});
  last.unknown = whole.unknown;
  last.first_input_wait = whole.first_input_wait;
  return last;
}

}  // namespace rsvp
