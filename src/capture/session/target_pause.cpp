#include "capture/session/target_pause.h"

#include <algorithm>

#include "model/warn.h"
#include "platform/clock.h"

namespace rsvp {

void TargetPause::hold(const ProcessSet& processes) {
  for (const auto& [pid, process] : processes.all()) {
    if (!pauses_.contains(pid) && !process->has_exited())
      pauses_.try_emplace(pid, *process, [this](Pause::Notice notice) { report(notice); });
  }
}

bool TargetPause::is_active() {
  return std::ranges::count_if(pauses_, [](auto& entry) { return entry.second.is_active(); }) > 0;
}

void TargetPause::report(Pause::Notice notice) {
  const auto send = [this](EventKinds::Variant what) { sink_({{monotonic_now(), std::move(what)}}); };
  switch (notice) {
    case Pause::Notice::Began:
      if (held_++ == 0) send(TargetPaused{true});
      return;
    case Pause::Notice::Ended:
      if (--held_ == 0) send(TargetPaused{false});
      return;
    case Pause::Notice::LeftTransferRunning:
      return send(warning("pause_left_transfer"));
    case Pause::Notice::BrokeOffTransfer:
      return send(warning("pause_broke_transfer"));
    case Pause::Notice::ThreadRefused:
      return send(warning("pause_thread_refused"));
    case Pause::Notice::Refused:
      return send(warning("pause_refused"));
  }
}

}  // namespace rsvp
