#include "capture/probes/present_call_selector.h"

#include <utility>

namespace rsvp {
namespace {

constexpr Duration kPatchesApart = std::chrono::milliseconds(2);
// Sending a strip can block until the server has read it.
constexpr Duration kStripsApart = std::chrono::milliseconds(10);
constexpr std::size_t kMaxPatchesInFrame = 1024;

// More than a driver's own thread can lag behind the program.
constexpr unsigned kFramesToTakeOver = 5;
// A source with this many frames is replaced only after a silence, and not for a mere hitch.
constexpr std::uint64_t kFramesOfProvenSource = 10;
constexpr Duration kSourceSilence = std::chrono::seconds(1);
// Inner layers stay probed for this many frames, or the probes of a program that often pauses would churn.
constexpr std::uint64_t kFramesToSettle = 100;

}  // namespace

bool PatchMerger::begins_frame(Timestamp time, const Patch& patch) {
  const Duration gap = time - std::exchange(last_time_, time);
  const Patch before = std::exchange(last_, patch);
  const bool is_next_strip = patch.surface == before.surface && patch.x == before.x && before.height > 0 &&
                             patch.y == before.y + before.height;
  const Patch corner{patch.surface, patch.x, patch.y};
  const bool begins = in_frame_.empty() || in_frame_.contains(corner) ||
                      in_frame_.size() >= kMaxPatchesInFrame ||
                      gap > (is_next_strip ? kStripsApart : kPatchesApart);
  if (begins) in_frame_.clear();
  in_frame_.insert(corner);
  return begins;
}

PresentCallSelector::Decision PresentCallSelector::decide(const Source& source, Timestamp time,
                                                          const Patch& patch) {
  Candidate& candidate = candidates_[source.function];
  if (!candidate.merger.begins_frame(time, patch)) return Decision::Ignore;
  const bool follows_silence = time - last_frame_ > kSourceSilence;
  if (!is_current(source.function)) {
    // An outer layer is called before the inner ones, so its first frame has not been counted yet.
    if (current_ && source.depth >= current_->depth) {
      const bool may_yield = frames_ < kFramesOfProvenSource || follows_silence;
      if (++candidate.unanswered < kFramesToTakeOver || !may_yield) return Decision::Ignore;
      has_gap_ = true;
    }
    current_ = source;
    frames_ = frames_in_a_row_ = 0;
  }
  for (auto& [function, other] : candidates_) other.unanswered = 0;
  last_frame_ = time;
  ++frames_;
  frames_in_a_row_ = follows_silence ? 1 : frames_in_a_row_ + 1;
  return std::exchange(has_gap_, false) ? Decision::FrameAfterGap : Decision::Frame;
}

void PresentCallSelector::forget(Address function) {
  candidates_.erase(function);
  if (!is_current(function)) return;
  current_.reset();
  has_gap_ = true;
}

bool PresentCallSelector::is_worth_watching(const Source& source, Timestamp now) const {
  return !current_ || is_current(source.function) || source.depth < current_->depth ||
         frames_in_a_row_ < kFramesToSettle || now - last_frame_ > kSourceSilence;
}

}  // namespace rsvp
