#include "capture/session/pause_control.h"

#include "model/warn.h"
#include "platform/clock.h"

namespace rsvp {

void PauseControl::update(std::optional<bool> wanted) {
  if (pause_ && (wanted == false || !pause_->goes_on())) pause_.reset();
  const bool begins = !pause_ && wanted == true;
  samples_.set_attached(!pause_ && !begins);
  if (begins) pause_ = std::make_unique<Pause>(process_, [this](Pause::Notice notice) { tell(notice); });
}

// Straight to the sink, since the end of a pause must not be overtaken by what happens after it.
void PauseControl::tell(Pause::Notice notice) const {
  const auto send = [this](EventKinds::Variant what) { sink_({{monotonic_now(), std::move(what)}}); };
  switch (notice) {
    case Pause::Notice::Began:
    case Pause::Notice::Ended:
      return send(TargetPaused{notice == Pause::Notice::Began});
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
