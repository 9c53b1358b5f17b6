#include "analysis/waits/wait_purpose.h"

#include <algorithm>
#include <initializer_list>

#include "analysis/process/threads.h"

namespace rsvp {
namespace {

bool is_called_like(const Snapshot& snapshot, StackId stack, int depth,
                    std::initializer_list<std::string_view> parts) {
  for (; stack && depth > 0; stack = snapshot[stack].parent, --depth) {
    for (const SourceFrame& frame : snapshot[snapshot[stack].location].frames) {
      const std::string& name = snapshot[frame.function].name;
      if (std::ranges::any_of(parts,
                              [&](std::string_view part) { return name.find(part) != std::string::npos; }))
        return true;
    }
  }
  return false;
}

}  // namespace

std::span<const LocationId> up_to_blocking_call(const Snapshot& snapshot, std::span<const LocationId> stack) {
  const auto is_outside = [&](LocationId location) { return !is_in_c_library(snapshot, location); };
  const auto call = std::find_if(stack.rbegin(), stack.rend(), is_outside).base();
  return call == stack.begin() || call == stack.end() ? stack : std::span(stack.begin(), call + 1);
}

bool waits_for_mutex(const Snapshot& snapshot, StackId stack) {
  // Runtimes with locks of their own reach the kernel through syscall(), one frame further in.
  return is_called_like(snapshot, stack, 2,
                        {"pthread_mutex_", "pthread_rwlock_", "mtx_lock", "lll_lock_wait", "mutex::lock",
                         "Mutex::lock", "RwLock::"});
}

bool waits_without_timeout(const Snapshot& snapshot, StackId stack) {
  // glibc inlines one implementation into the calls with and without a timeout, so only the real function
  // counts.
  if (!stack) return false;
  if (is_called_like(snapshot, stack, 2, {"thread::join", "pthread_join"})) return true;
  const std::string& name = snapshot[snapshot[snapshot[stack].location].frames.front().function].name;
  return std::ranges::any_of(std::initializer_list<std::string_view>{"mutex_lock", "_rdlock", "_wrlock",
                                                                     "cond_wait", "sem_wait", "barrier_wait"},
                             [&](std::string_view end) { return name.ends_with(end); });
}

}  // namespace rsvp
