#include "capture/frames/frame_presenter.h"

#include <algorithm>

#include "model/warn.h"

namespace rsvp {
namespace {

// Five seconds' worth, so that an overlay does not take over from a game that is frozen for a moment.
constexpr std::uint64_t kFramesToReplacePresenter = 300;

}  // namespace

bool FramePresenter::admit(const ProcessFound& process, FrameRank rank, Claim& claim) {
  const auto left_out = [&] {
    return warning("frames_in_other_process", process.name, process.target.pid.value);
  };
  if (process_ && process_ != process.id) {
    if (claim.frames == 0) events_.add(left_out());
    claim = {claim.presenters_frames == frames_ ? claim.frames + 1 : 1, frames_};
    if (rank < rank_ || (rank == rank_ && claim.frames <= std::min(frames_, kFramesToReplacePresenter)))
      return false;
  }
  if (process_ != process.id) {
    if (std::exchange(claim, {}).frames > 0) events_.add(WarningWithdrawn{left_out()});
    process_ = process.id;
    frames_ = 0;
  }
  rank_ = rank;
  ++frames_;
  return true;
}

void FramePresenter::release(ProcessId process) {
  if (is(process)) process_ = {};
}

}  // namespace rsvp
