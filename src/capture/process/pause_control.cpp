#include "capture/process/pause_control.h"

#include "platform/clock.h"
#include "platform/system.h"

namespace rsvp {

void PauseControl::update(std::optional<bool> wanted) {
  if (pause_ && (wanted == false || !pause_->goes_on())) pause_.reset();
  const bool begins = !pause_ && wanted == true;
  samplers_.set_ptrace_allowed(!pause_ && !begins);
  if (begins) pause_ = std::make_unique<Pause>(process_, [this](Pause::Notice notice) { tell(notice); });
}

// Straight to the sink, since the end of a pause must not be overtaken by what happens after it.
void PauseControl::tell(Pause::Notice notice) const {
  const auto warn = [this](const char* text) { sink_({{monotonic_now(), Warning{Topic::Threads, text}}}); };
  switch (notice) {
    case Pause::Notice::Began:
    case Pause::Notice::Ended:
      return sink_({{monotonic_now(), TargetPaused{notice == Pause::Notice::Began}}});
    case Pause::Notice::LeftTransferRunning:
      return warn(
          "a thread in a large read or write was left to finish it, which a pause would have cut short");
    case Pause::Notice::BrokeOffTransfer:
      return warn("the pause broke off a wait or a large read or write, as Ctrl-Z would have");
    case Pause::Notice::Refused:
      if (own_system() == System::MacOs) return warn("the target could not be paused: macOS refused");
      return warn("some threads could not be paused: ptrace was refused, as when a debugger has them");
  }
}

}  // namespace rsvp
