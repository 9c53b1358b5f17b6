#include "capture/session/capture.h"

#include <fmt/core.h>

#include "base/error.h"
#include "capture/markers/marker_collector.h"
#include "capture/memory/fault_collector.h"
#include "capture/process/pause_control.h"
#include "capture/sampling/samplers.h"
#include "capture/waits/wait_collector.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/own_thread.h"

namespace rsvp {
namespace {

// Until it is collected, a deep stack gets no longer copy and its outer frames are not read.
constexpr Duration kCollectInterval = std::chrono::milliseconds(34);
// A launched program may be over in moments, taking its mappings with it, so the first rounds come sooner.
constexpr Duration kFirstCollectInterval = std::chrono::milliseconds(2);
constexpr std::size_t kEventsWorthSending = 2000;

// The ptrace sampler reads the mappings too seldom to see a launched program's libraries before its first
// frame.
constexpr Duration kLibraryLoadingTime = std::chrono::seconds(2);

Target target_of(const Process& process, const CaptureOptions& options) {
  Target target = process.describe();
  if (options.launched_path) target.path = *options.launched_path;
  if (target.path.empty()) throw Error(fmt::format("PID {} has already exited", process.pid().value));
  if (const auto refusal = architecture_refusal(target.path, target.arch)) throw Error(*refusal);
  return target;
}

EventBuffer outbox_from_now() {
  EventBuffer outbox;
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
        timeout_(options.timeout),
        namer_(namer),
        sink_(std::move(sink)),
        address_space_(process, outbox_, namer, target_of(process, options)),
        registry_(process, outbox_),
        frames_(outbox_),
        probes_(process, options.probes, outbox_, registry_, frames_),
        monitor_(process, outbox_, registry_,
                 [this](const Registers& registers, const StackMemory& memory) {
                   return address_space_.stack_of(registers, memory);
                 }),
        samplers_(
            process,
            {options.sampler, options.rate_hz, options.launched_path.has_value(), options.kernel_frames},
            outbox_, address_space_, registry_),
        waits_(process, options.launched_path.has_value(), outbox_, address_space_, registry_),
        faults_(process, {period_for(options.rate_hz), options.launched_path.has_value()}, outbox_,
                address_space_, registry_),
        binaries_(process),
        markers_(process, outbox_, registry_, frames_),
        pause_(process, samplers_, sink_) {
    if (options.launched_path && options.sampler == Sampler::Suspending)
      look_for_libraries_until_ = monotonic_now() + kLibraryLoadingTime;
    send();
  }

  void place_probes() {
    look_for_libraries();
    probes_.collect();
  }

  void loop(const std::stop_token& stop, Requests& requests) {
    const Timestamp end = duration_ ? monotonic_now() + *duration_ : Timestamp::max();
    samplers_.start();
    Timestamp next_reading;
    for (Duration interval = kFirstCollectInterval; !stop.stop_requested() && !process_.has_exited();
         interval = std::min(2 * interval, kCollectInterval)) {
      if (monotonic_now() >= end) break;
      serve(requests);
      collect();
      if (probes_.take_need_for_early_look()) interval = kFirstCollectInterval;
      if (const Timestamp now = monotonic_now(); now >= next_reading) {
        const CounterReader::Reading reading = monitor_.read(now, pause_.is_paused());
        samplers_.note_reading(reading, now);
        faults_.note_reading(reading, now);
        if (samplers_.is_on_cpus()) faults_.move_to_cpus();
        waits_.note_reading(reading, now);
        mark_caught_up(collected_at_);
        next_reading = now - next_reading < kReadingInterval / 2 ? next_reading + kReadingInterval
                                                                 : now + kReadingInterval;
        if (now - sent_at_ >= timeout_ || outbox_.size() > kEventsWorthSending) send();
      }
      if (interval < kCollectInterval) send();
      const Timestamp now = monotonic_now();
      waits_.rest(std::clamp(std::min(end, next_reading) - now, Duration{}, interval),
                  [this](Duration time) { return samplers_.wait(time, faults_.descriptors()); });
    }
    finish();
  }

  void send() {
    sent_at_ = monotonic_now();
    if (Events events = outbox_.take(); !events.empty()) sink_(std::move(events));
    namer_.submit(address_space_.take_naming_work());
  }

 private:
  void serve(Requests& requests) {
    samplers_.set_rate(requests.rate_hz);
    std::unique_lock lock(requests.mutex);
    const auto frame_function = std::exchange(requests.frame_function, std::nullopt);
    const auto paused = std::exchange(requests.paused, std::nullopt);
    lock.unlock();
    pause_.update(paused);
    if (frame_function) probes_.choose_frame_function(*frame_function);
  }

  // The samplers go first, since they learn of new threads and code.
  void collect() {
    samplers_.collect();
    collected_at_ = samplers_.collected_at();
    faults_.collect();
    waits_.collect();
    collect_marks();
    probes_.collect();
  }

  void collect_marks() {
    if (const auto files = address_space_.take_changed_files()) {
      note_files(*files);
    } else if (monotonic_now() < look_for_libraries_until_) {
      look_for_libraries();
    }
    markers_.collect();
  }

  void look_for_libraries() {
    if (const MemoryLayout layout = process_.memory_layout(); !layout.code.empty()) note_files(layout.code);
  }

  void note_files(const std::vector<CodeMapping>& files) {
    const LoadedBinaries::Changes changes = binaries_.update(files);
    markers_.note_binaries(changes);
    probes_.note_binaries(changes);
  }

  void mark_caught_up(Timestamp until, bool is_last = false) {
    outbox_.set_time(until);
    outbox_.add(CaughtUp{is_last});
  }

  void finish() {
    // The parent may collect the status at any moment.
    const auto exit = process_.has_exited() ? std::optional(process_.exit_status()) : std::nullopt;
    pause_.finish();
    samplers_.stop();
    waits_.finish(exit);
    collect_marks();
    probes_.finish();
    const Timestamp now = monotonic_now();
    const CounterReader::Reading last{monitor_.read(now).resources};
    samplers_.note_reading(last, now);
    faults_.note_reading(last, now, true);
    mark_caught_up(now, true);
    if (exit) outbox_.add(ProcessExited{*exit});
    send();
    namer_.refresh();
  }

  const Process& process_;
  std::optional<Duration> duration_;
  Duration timeout_;
  Namer& namer_;
  EventSink sink_;
  EventBuffer outbox_ = outbox_from_now();
  AddressSpace address_space_;
  ThreadRegistry registry_;
  FrameSourceSelector frames_;
  ProbeCollector probes_;  // closed after the rest, or the target's new threads would wait for that
  CounterReader monitor_;
  Samplers samplers_;
  WaitCollector waits_;
  FaultCollector faults_;
  LoadedBinaries binaries_;
  MarkerCollector markers_;
  PauseControl pause_;
  Timestamp collected_at_;
  Timestamp sent_at_;
  Timestamp look_for_libraries_until_;
};

Capture::Capture(const Process& process, const CaptureOptions& options, const EventSink& sink)
    : process_(process),
      namer_(sink),
      run_(std::make_unique<Run>(process, options, namer_, sink)),
      requests_{.rate_hz = options.rate_hz},
      sink_(sink),
      watches_named_functions_(options.probes.names_any()) {}

Capture::~Capture() = default;

void Capture::start(LaunchedProgram* launched) {
  if (launched != nullptr && watches_named_functions_) {
    launched->start([this] { run_->place_probes(); });
  } else if (launched != nullptr) {
    launched->start();
  }
  thread_ = std::jthread([this](const std::stop_token& stop) {
    name_own_thread("rsvp-capture");
    wake_own_thread_promptly();  // a small perf buffer holds only milliseconds
    try {
      run_->loop(stop, requests_);
    } catch (const std::exception& error) {
      failure_ = error.what();
      run_->send();
      sink_({{monotonic_now(), warning("capture_failed", *failure_)}});
    }
    // The kernel can take a second to release the probes, which a report need not wait for. After a failure,
    // though, the samplers are still running.
    if (failure_) run_.reset();
    end_.set_value();
    run_.reset();
  });
}

void Capture::choose_frame_function(std::string name) {
  const std::scoped_lock lock(requests_.mutex);
  requests_.frame_function = std::move(name);
}

void Capture::set_paused(bool paused) {
  if (paused) {
    const auto refusal = wait_for_end({}) ? "capture is over" : suspension_refusal(process_);
    if (refusal) throw Error(fmt::format("cannot pause the target: {}", *refusal));
  }
  const std::scoped_lock lock(requests_.mutex);
  requests_.paused = paused;
}

void Capture::stop() {
  thread_.request_stop();
  if (thread_.joinable()) ended_.wait();
}

}  // namespace rsvp
