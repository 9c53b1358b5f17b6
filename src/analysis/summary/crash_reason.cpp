#include "analysis/summary/crash_reason.h"

#include <algorithm>

namespace rsvp {
namespace {

// In a stripped libc++abi, a throw that has found no handler goes on through functions without names. Until
// then, it calls only exported ones, such as the unwinder's.
bool goes_on_in_unnamed_code(const Snapshot& snapshot, std::span<const SourceFrame> from_throw) {
  const auto is_its_own = [&](const SourceFrame& frame) {
    return snapshot[frame.function].unnamed &&
           snapshot[frame.function].module == snapshot[from_throw.front().function].module;
  };
  return from_throw.size() > 2 && is_its_own(from_throw[1]) && is_its_own(from_throw[2]);
}

}  // namespace

// The outermost fatal call is the reason, since the others follow from it: an uncaught throw calls
// std::terminate, whose handler rethrows the exception to print it, and then calls abort.
CrashReason crash_reason(const Snapshot& snapshot, const Failure& failure) {
  const std::vector<SourceFrame> frames = source_frames_of(snapshot, failure.stack);
  const auto call_of = [&](const SourceFrame& frame) { return snapshot.class_of(frame.function).fatal_call; };
  const auto outermost = std::ranges::find_if(
      frames, [&](const SourceFrame& frame) { return call_of(frame) != FatalCall::None; });
  const FatalCall call = outermost == frames.end() ? FatalCall::None : call_of(*outermost);

  // A throw by itself proves nothing. An inferred stack may be that of an exception that was then caught.
  const bool is_exception =
      call == FatalCall::Throw || call == FatalCall::Rethrow || call == FatalCall::Unwind;
  const bool gives_up = goes_on_in_unnamed_code(snapshot, {outermost, frames.end()}) ||
                        std::any_of(outermost, frames.end(), [&](const SourceFrame& frame) {
                          return call_of(frame) == FatalCall::Terminate || call_of(frame) == FatalCall::Abort;
                        });
  if (call == FatalCall::None || call == FatalCall::Abort || (is_exception && !gives_up))
    return {.place = call_place_of(snapshot, frames)};

  CrashReason reason{call, call_place_of(snapshot, {frames.begin(), outermost})};
  // Debug data puts the call that resumes unwinding into the last destructor, which has no part in the crash.
  if (call == FatalCall::Unwind && reason.place.caller.function) reason.place.called = {};
  return reason;
}

}  // namespace rsvp
