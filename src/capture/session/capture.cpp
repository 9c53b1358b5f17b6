#include "capture/session/capture.h"

#include <fmt/core.h>

#include <random>

#include "base/error.h"
#include "capture/python/interpreter.h"
#include "model/warn.h"
#include "platform/sources/suspender.h"
#include "platform/system.h"

namespace rsvp {

Capture::Capture(const Process& process, const CaptureOptions& options, const EventSink& sink)
    : process_(process),
      namer_(sink),
      session_(std::in_place, *sources_, namer_, process, options, sink),
      requests_{.rate_hz = options.rate_hz},
      sink_(sink),
      needs_probes_at_start_(
          options.probes.names_any() ||
          (options.watches_heap &&
           (!options.heap_sampler || is_named_as_python(options.launched_path.value_or(""))))) {
  Origin origin = own_origin();
  std::random_device random;
  origin.run = std::uniform_int_distribution<std::uint64_t>(1)(random);
  sink_({{monotonic_now(), OriginRead{origin}}});
}

void Capture::start(LaunchedProgram* launched) {
  if (launched != nullptr && needs_probes_at_start_) {
    launched->start([this] { session_->place_probes(); });
  } else if (launched != nullptr) {
    launched->start();
  }
  thread_ = std::jthread([this](const std::stop_token& stop) {
    name_own_thread("rsvp-capture");
    wake_own_thread_promptly();  // a small perf buffer holds only milliseconds
    try {
      session_->run([&] { return stop.stop_requested() ? std::nullopt : take_requests(); });
    } catch (const std::exception& error) {
      failure_ = error.what();
      session_->send();
      sink_({{monotonic_now(), warning("capture_failed", *failure_)}});
    }
    // The kernel can take a second to release the probes, which a report need not wait for. After a failure,
    // though, the samplers are still running.
    if (failure_) session_.reset();
    end_.set_value();
    session_.reset();
  });
}

std::optional<CaptureRequests> Capture::take_requests() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(requests_, {.rate_hz = requests_.rate_hz});
}

void Capture::set_rate(unsigned rate_hz) {
  const std::scoped_lock lock(mutex_);
  requests_.rate_hz = rate_hz;
}

void Capture::choose_frame_function(std::string name) {
  const std::scoped_lock lock(mutex_);
  requests_.frame_function = std::move(name);
}

void Capture::watch_heap() {
  const std::scoped_lock lock(mutex_);
  requests_.watches_heap = true;
}

void Capture::set_paused(bool paused) {
  if (paused) {
    const auto refusal = wait_for_end({}) ? "capture is over" : suspension_refusal(process_);
    if (refusal) throw Error(fmt::format("cannot pause the target: {}", *refusal));
  }
  const std::scoped_lock lock(mutex_);
  requests_.paused = paused;
}

void Capture::stop() {
  thread_.request_stop();
  if (thread_.joinable()) ended_.wait();
}

}  // namespace rsvp
