#include "capture/capture.h"

#include <fmt/core.h>

#include "capture/samplers.h"
#include "model/error.h"
#include "platform/clock.h"
#include "platform/own_thread.h"

namespace rsvp {
namespace {

// Short enough for a deep stack to reach ptrace within 100 ms.
constexpr Duration kCollectInterval = std::chrono::milliseconds(34);
// A launched program may be over in moments, taking its mappings with it, so the first rounds come sooner.
constexpr Duration kFirstCollectInterval = std::chrono::milliseconds(2);

Target target_of(const Process& process, const CaptureOptions& options) {
  Target target = process.describe();
  if (options.launched_path) target.path = *options.launched_path;
  if (target.path.empty()) throw Error(fmt::format("PID {} has already exited", process.pid().value));
  if (const auto refusal = architecture_refusal(target.path, target.arch)) throw Error(*refusal);
  return target;
}

Outbox outbox_from_now() {
  Outbox outbox;
  outbox.set_time(monotonic_now());
  return outbox;
}

}  // namespace

// All that lives on the capture thread, and its loop.
class Capture::Run {
 public:
  Run(const Process& process, const CaptureOptions& options, Namer& namer, EventSink sink)
      : process_(process),
        duration_(options.duration),
        namer_(namer),
        sink_(std::move(sink)),
        interpreter_(process, outbox_, namer, target_of(process, options)),
        registry_(process, outbox_),
        monitor_(process, outbox_, registry_,
                 [this](const Registers& registers, const StackMemory& memory) {
                   return interpreter_.stack_of(registers, memory);
                 }),
        samplers_(process, {options.sampler, options.rate_hz, options.launched_path.has_value()}, outbox_,
                  interpreter_, registry_) {
    send();
  }

  void loop(const std::stop_token& stop, const std::atomic<unsigned>& rate_hz) {
    const Timestamp end = duration_ ? monotonic_now() + *duration_ : Timestamp::max();
    samplers_.start();
    Timestamp next_reading;
    for (Duration interval = kFirstCollectInterval; !stop.stop_requested() && !process_.has_exited();
         interval = std::min(2 * interval, kCollectInterval)) {
      if (monotonic_now() >= end) break;
      samplers_.set_rate(rate_hz);
      samplers_.collect();
      if (const Timestamp now = monotonic_now(); now >= next_reading) {
        samplers_.note_reading(monitor_.read(now), now);
        next_reading = now - next_reading < kReadingInterval / 2 ? next_reading + kReadingInterval
                                                                 : now + kReadingInterval;
        send();  // waking the other threads costs more than what they then do
      } else if (interval < kCollectInterval) {
        send();
      }
      const Timestamp now = monotonic_now();
      samplers_.wait(std::clamp(std::min(end, next_reading) - now, Duration{}, interval));
    }
    finish();
  }

 private:
  void finish() {
    // The parent may collect the status at any moment.
    const auto exit = process_.has_exited() ? std::optional(process_.exit_status()) : std::nullopt;
    samplers_.stop();
    const Timestamp now = monotonic_now();
    samplers_.note_reading({monitor_.read(now).resources}, now);
    if (exit) outbox_.add(TargetExited{*exit});
    send();
    namer_.refresh();
  }

  void send() {
    if (Events events = outbox_.take(); !events.empty()) sink_(std::move(events));
    namer_.submit(interpreter_.take_naming_work());
  }

  const Process& process_;
  std::optional<Duration> duration_;
  Namer& namer_;
  EventSink sink_;
  Outbox outbox_ = outbox_from_now();
  Interpreter interpreter_;
  ThreadRegistry registry_;
  Monitor monitor_;
  Samplers samplers_;
};

Capture::Capture(const Process& process, const CaptureOptions& options, const EventSink& sink)
    : namer_(sink),
      run_(std::make_unique<Run>(process, options, namer_, sink)),
      rate_hz_(options.rate_hz),
      sink_(sink) {}

Capture::~Capture() = default;

void Capture::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    name_own_thread("rsvp-capture");
    wake_own_thread_promptly();  // a small perf buffer holds only milliseconds
    try {
      run_->loop(stop, rate_hz_);
    } catch (const std::exception& error) {
      failure_ = fmt::format("sampling has stopped: {}", error.what());
      sink_({{monotonic_now(), Warning{Topic::Sampling, *failure_}}});
    }
    run_.reset();
    end_.set_value();
  });
}

void Capture::stop() {
  thread_.request_stop();
  if (thread_.joinable()) thread_.join();
}

}  // namespace rsvp
