#pragma once

#include <optional>
#include <vector>

#include "analysis/history/snapshot.h"

namespace rsvp {

// No loop paces itself by sleeping longer than this for events.
inline constexpr Duration kLongestPacingWait = std::chrono::milliseconds(110);

struct FrameSpan {
  ThreadId thread;
  Timestamp begin;
  Timestamp end;
};

// The calls that lead to a wait. Unlike a StackId, it survives a rebuild of the stack table.
using WaitPlace = std::vector<FunctionId>;

// Where a loop waits for its input, if not in an event wait such as poll.
struct InputWaitSite {
  std::optional<WaitPlace> place;
  Duration above{};           // shorter waits there are not for input
  bool is_undecided = false;  // later frames may show that it has one
};

// Whether the step would be a wait for input if the loop turned out to idle there.
bool could_be_input_wait(const Snapshot& snapshot, const Episode& frame, const PathStep& step);

// The waits of one frame that bear on whether it was late or idle.
struct FrameWaits {
  struct Span {
    Timestamp begin;
    Timestamp end;
  };

  std::vector<Span> for_input;  // or for a timer, which looks the same; oldest first
  bool are_rough = false;       // the path summed many, so only their total is exact
  bool are_provisional = false;
  Duration unknown{};
  Timestamp first_input_wait;  // when it began

  Duration input_time() const;
};

FrameWaits waits_of(const Snapshot& snapshot, const EpisodeSource& episodes, const Episode& frame,
                    const InputWaitSite& input_site);

}  // namespace rsvp
