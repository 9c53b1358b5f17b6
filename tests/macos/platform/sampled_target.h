#pragma once

#include <csignal>

#include "macos/simulation/mac_test.h"
#include "platform/sources/suspender.h"

namespace rsvp::simulation {

// A Suspender, and what it was given.
class SampledTarget {
 public:
  using Answer = Suspender::Answer;

  SampledTarget() {
    pthread_sigmask(SIG_SETMASK, nullptr, &mask_);
    process.threads();
    suspender_.emplace(
        process,
        [this](Tid /*tid*/, const Suspender::Stop& stop) {
          stops.push_back(stop);
          if (while_held) while_held();
        },
        [this](Tid /*tid*/) {
          ++releases;
          if (after_release) after_release();
        });
  }
  SampledTarget(const SampledTarget&) = delete;
  SampledTarget& operator=(const SampledTarget&) = delete;
  ~SampledTarget() { pthread_sigmask(SIG_SETMASK, &mask_, nullptr); }

  Answer request(Tid tid) { return suspender_->request(tid, true); }

  // Samples a running thread until the guardian is on watch, and threads are held one by one.
  bool warm_up(Tid tid) {
    const auto suspends = [] { return change([](Mac& mac) { return mac.calls["thread_suspend"]; }); };
    const int before = suspends();
    const bool is_guarded = eventually([&] { return request(tid) == Answer::Served && suspends() > before; });
    stops.clear();
    releases = 0;
    return is_guarded;
  }

  Process process{kTargetPid};
  std::function<void()> while_held;
  std::function<void()> after_release;
  std::vector<Suspender::Stop> stops;
  int releases = 0;

 private:
  sigset_t mask_{};
  std::optional<Suspender> suspender_;
};

}  // namespace rsvp::simulation
