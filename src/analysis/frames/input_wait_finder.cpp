#include "analysis/frames/input_wait_finder.h"

#include <algorithm>

#include "analysis/frames/pace.h"

namespace rsvp {
namespace {

constexpr std::size_t kFramesCompared = 9;
constexpr int kLeastFramesThatAgree = 2;

// The wait that took half of the frame, if one did.
const PathStep* main_wait_of(const Episode& frame) {
  const auto wait = std::ranges::find_if(frame.path, [&](const PathStep& step) {
    return step.state == Activity::Waiting && step.length() >= frame.length() / 2;
  });
  return wait == frame.path.end() ? nullptr : &*wait;
}

const PathStep* longest_possible_input_wait(const Snapshot& snapshot, const Episode& frame) {
  const PathStep* longest = nullptr;
  for (const PathStep& step : frame.path) {
    if ((longest == nullptr || step.length() > longest->length()) &&
        could_be_input_wait(snapshot, frame, step))
      longest = &step;
  }
  return longest;
}

// Where the frame's own thread was meanwhile.
StackId own_stack_during(const Episode& frame, const PathStep& wait) {
  if (wait.thread == frame.thread) return wait.stack;
  const auto next = std::ranges::find_if(frame.path, [&](const PathStep& step) {
    return step.thread == frame.thread && step.begin >= wait.end;
  });
  return next == frame.path.end() ? StackId{} : next->woken_in;
}

}  // namespace

void InputWaitFinder::note_frame(const FrameSpan& frame) {
  if (latest_.size() == kFramesCompared) latest_.erase(latest_.begin());
  latest_.push_back(frame);
}

InputWaitSite InputWaitFinder::find(const Snapshot& snapshot, const EpisodeSource& episodes,
                                    const Episode& frame) {
  const PathStep* wait = longest_possible_input_wait(snapshot, frame);
  if (wait == nullptr) return {};
  const WaitPlace place = functions_of(snapshot, wait->stack);

  std::vector<Duration> lengths;
  int here = 0;
  int elsewhere = 0;
  int busy = 0;
  for (const FrameSpan& span : latest_) {
    if (span.end == frame.end) continue;
    lengths.push_back(span.end - span.begin);
    const Episode other = episodes.trace(span.thread, span.begin, span.end);
    const PathStep* main_wait = main_wait_of(other);
    if (main_wait == nullptr) {
      ++busy;
    } else if (main_wait->stack) {
      // Without root, only some paths get as far as the thread that feeds the loop.
      const bool is_same = wait->thread != frame.thread && main_wait->thread != other.thread
                               ? functions_of(snapshot, main_wait->stack) == place
                               : functions_of(snapshot, own_stack_during(other, *main_wait)) ==
                                     functions_of(snapshot, own_stack_during(frame, *wait));
      ++(is_same ? here : elsewhere);
    }
  }

  const auto others = static_cast<int>(lengths.size());
  if (here >= std::min(kLeastFramesThatAgree, others) && here > elsewhere + busy) proven_ = place;
  if (elsewhere > here + busy && proven_ == place) proven_.reset();
  if (proven_ != place) return {.is_undecided = others < kLeastFramesThatAgree};
  // What paces a steady loop, as a display does, can be late too.
  const bool is_paced = lengths.size() + 1 >= kFramesCompared && spread_of(lengths).is_steady();
  return {place, is_paced ? kLongestPacingWait : Duration{}};
}

}  // namespace rsvp
