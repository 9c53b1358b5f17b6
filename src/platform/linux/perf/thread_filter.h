#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"
#include "platform/clock.h"

// Narrows a tracepoint event on the CPUs to about the target's threads.
namespace rsvp {

// Tracepoints number threads as that namespace does, so only there can a filter be made.
bool is_in_outermost_pid_namespace();
// A filter cannot be changed, so its owner opens new events when this one has grown stale.
class ThreadFilter {
 public:
  // For the threads as they are now, and all that are born later.
  ThreadFilter(std::string_view field, std::vector<Tid> threads);

  const std::string& text() const { return text_; }
  // The numbers have wrapped around, or it was born just as the filter was made.
  bool may_miss(Tid new_thread) const { return new_thread <= newest_; }
  bool has_wrapped() const;
  // Whether threads have been born since, anywhere. It passes them all.
  bool passes_newer_threads() const;
  Duration age() const { return monotonic_now() - made_at_; }

 private:
  Tid newest_;
  std::string text_;
  Timestamp made_at_ = monotonic_now();
};

// In the kernel's syntax, and short however many threads there are: it passes these, all that are numbered
// above `newest`, and as few others as it can.
std::string thread_filter(std::string_view field, std::vector<Tid> threads, Tid newest);

}  // namespace rsvp
