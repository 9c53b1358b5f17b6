#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"
#include "platform/clock.h"

// Tracepoints use the tids of the outermost pid namespace, so a ThreadFilter works only there.
namespace rsvp {

// Tracepoints number threads as that namespace does, so only there can a filter be made.
bool is_in_outermost_pid_namespace();
// A kernel-side filter that narrows a tracepoint event on the CPUs to roughly the target's threads. It must
// be short, and cannot be changed once set. So it passes a few ranges of tids, and every tid not yet in use:
//
//   tids     ---[A B x C]------[D]------|newest ------------->      A to D are the target's; x is not
//   passes      ^^^^^^^^^      ^^^              ^^^^^^^^^^^^^^
//
// Readers must still drop the records of other processes. The owner opens new events with a new filter when
// too many of those get through, or when tids wrap around and a new thread could be missed.
class ThreadFilter {
 public:
  // It lists the threads only after noting the newest tid, so that none created in between is missed.
  ThreadFilter(std::string_view field, const std::function<std::vector<Tid>()>& list_threads);

  const std::string& text() const { return text_; }
  // True if tids have wrapped around, or the thread was created just as the filter was made.
  bool may_miss(Tid new_thread) const { return new_thread <= newest_; }
  bool has_wrapped() const;
  // Whether any thread on the machine has been created since. The filter passes all of those.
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
