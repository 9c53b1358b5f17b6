#include "analysis/waits/wait_purpose.h"

#include <algorithm>

namespace rsvp {

bool has_function_that(bool FunctionClass::* trait, const Snapshot& snapshot, StackId stack,
                       std::size_t depth) {
  for (; stack && depth > 0; stack = snapshot[stack].parent, --depth) {
    for (const SourceFrame& frame : snapshot.frames_of(stack)) {
      if (snapshot.class_of(frame.function).*trait) return true;
    }
  }
  return false;
}

std::span<const LocationId> up_to_blocking_call(const Snapshot& snapshot, std::span<const LocationId> stack) {
  const auto is_outside = [&](LocationId location) { return !snapshot.class_of(location).is_in_c_library; };
  const auto call = std::find_if(stack.rbegin(), stack.rend(), is_outside).base();
  return call == stack.begin() || call == stack.end() ? stack : std::span(stack.begin(), call + 1);
}

bool waits_for_mutex(const Snapshot& snapshot, StackId stack) {
  // Runtimes with locks of their own reach the kernel through syscall(), one frame further in.
  return has_function_that(&FunctionClass::locks_mutex, snapshot, stack, 2);
}

bool waits_for_gil(const Snapshot& snapshot, StackId stack) {
  return has_function_that(&FunctionClass::waits_for_gil, snapshot, stack, 1);
}

bool may_be_idle(const Snapshot& snapshot, const SchedulerState& state) {
  return state.activity == Activity::Waiting && state.kind != WaitKind::Sleep &&
         state.kind != WaitKind::Disk &&
         (state.kind != WaitKind::Lock || !waits_for_mutex(snapshot, state.stack));
}

bool waits_without_timeout(const Snapshot& snapshot, StackId stack) {
  // glibc inlines the same code into the calls with and without a timeout, so only the real function counts.
  return stack && (snapshot.class_of(snapshot[stack].location).has_no_timeout ||
                   has_function_that(&FunctionClass::joins_thread, snapshot, stack, 2));
}

}  // namespace rsvp
