#include "platform/sources/pause.h"

#include <csignal>

#include "platform/macos/process/process_handles.h"
#include "platform/macos/suspend/suspensions.h"
#include "platform/signals.h"
#include "platform/system.h"

namespace rsvp {

class Pause::Holder {
 public:
  Holder(const Process& process, Listener listener) : process_(process), listener_(std::move(listener)) {}

  void run(const std::stop_token& stop) const {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    name_own_thread("rsvp-pause");
    const JobStopDelay delay;
    listener_(Notice::Began);
    hold(stop);
    listener_(Notice::Ended);
  }

 private:
  void hold(const std::stop_token& stop) const {
    constexpr Duration kCheckInterval = std::chrono::milliseconds(10);
    macos::Task& task = process_.handles().task;
    const auto port = task.living_port();
    const macos::TaskSuspension held(*port);
    if (!held) return listener_(Notice::Refused);
    // An exec that was under way leaves another task, which is not held.
    while (!stop.stop_requested() && !JobStopDelay::stop_is_waiting() && task.living_port() == port)
      std::this_thread::sleep_for(kCheckInterval);
  }

  const Process& process_;
  Listener listener_;
};

Pause::Pause(const Process& process, Listener listener)
    : holder_(std::make_unique<Holder>(process, std::move(listener))),
      thread_([this](const std::stop_token& stop) {
        holder_->run(stop);
        has_ended_ = true;
      }) {}

Pause::~Pause() = default;

bool Pause::is_active() {
  return !has_ended_;
}

}  // namespace rsvp
