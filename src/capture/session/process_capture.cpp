#include "capture/session/process_capture.h"

#include <fmt/core.h>

#include "base/error.h"
#include "model/warn.h"
#include "platform/clock.h"

namespace rsvp {
namespace {

// A sampler that polls the mappings sees a launched program's libraries too late for its first frame.
constexpr Duration kLibraryLoadingTime = std::chrono::seconds(2);

Target target_of(const Process& process, const CaptureOptions& options) {
  Target target = process.describe();
  if (options.launched_path) target.path = *options.launched_path;
  if (target.path.empty()) throw Error(fmt::format("PID {} has already exited", process.pid().value));
  if (const auto refusal = architecture_refusal(target.path, target.arch)) throw Error(*refusal);
  return target;
}

}  // namespace

ProcessCapture::ProcessCapture(SessionContext& session, const Process& process, ProcessId id,
                               const CaptureOptions& options, const EventSink& sink)
    : context_(session, process, id, target_of(process, options), options.launched_path.has_value()),
      probes_(context_, options.probes),
      samples_(context_, {options.sampler, options.rate_hz, context_.starts_at_exec, options.kernel_frames}),
      faults_(context_, period_for(options.rate_hz)),
      sink_(sink) {
  if (context_.starts_at_exec && !samples_.source().reports_each_mapping())
    look_for_libraries_until_ = context_.sources.now() + kLibraryLoadingTime;
}

void ProcessCapture::place_probes() {
  look_for_libraries();
  probes_.collect();
}

void ProcessCapture::serve(const CaptureRequests& requests) {
  samples_.set_rate(requests.rate_hz);
  update_pause(requests.paused);
  if (requests.frame_function) probes_.choose_frame_function(*requests.frame_function);
}

void ProcessCapture::update_pause(std::optional<bool> wanted) {
  if (pause_ && (wanted == false || !pause_->is_active())) pause_.reset();
  const bool begins = !pause_ && wanted == true;
  samples_.set_attached(!pause_ && !begins);
  if (begins)
    pause_ =
        std::make_unique<Pause>(context_.process, [this](Pause::Notice notice) { report_pause(notice); });
}

// Straight to the sink, since the end of a pause must not be overtaken by what happens after it.
void ProcessCapture::report_pause(Pause::Notice notice) const {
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

// The samples go first, since their records report new threads and code.
Timestamp ProcessCapture::collect() {
  samples_.collect();
  const Timestamp collected_at = samples_.collected_at();
  faults_.collect();
  waits_.collect();
  collect_marks();
  probes_.collect();
  return collected_at;
}

void ProcessCapture::read_counters(Timestamp now) {
  const CounterReader::Reading reading = counters_.read(now, pause_ != nullptr);
  samples_.note_reading(reading, now);
  faults_.note_reading(reading, now);
  if (samples_.source().is_on_cpus()) faults_.move_to_cpus();
  waits_.note_reading(reading, now);
}

bool ProcessCapture::wait(Duration timeout) {
  std::vector<int> also_for = faults_.descriptors();
  also_for.push_back(context_.process.exit_descriptor());
  return samples_.source().wait(timeout, also_for);
}

std::optional<ProcessExited> ProcessCapture::finish() {
  // The parent may collect the status at any moment.
  const auto exit =
      has_exited() ? std::optional(ProcessExited{context_.process.exit_status(), context_.id}) : std::nullopt;
  pause_.reset();
  samples_.stop();
  waits_.collect();
  if (exit) waits_.note_exit(exit->status, samples_.last_sample());
  collect_marks();
  probes_.finish();
  const Timestamp now = context_.sources.now();
  const CounterReader::Reading last{counters_.read(now).resources};
  samples_.note_reading(last, now);
  faults_.note_reading(last, now, true);
  return exit;
}

void ProcessCapture::collect_marks() {
  if (const auto files = context_.address_space.code().take_changed_files()) {
    note_files(*files);
  } else if (context_.sources.now() < look_for_libraries_until_) {
    look_for_libraries();
  }
  markers_.collect();
}

void ProcessCapture::look_for_libraries() {
  if (const MemoryLayout layout = context_.process.memory_layout(); !layout.code.empty())
    note_files(layout.code);
}

void ProcessCapture::note_files(const std::vector<CodeMapping>& files) {
  const LoadedBinaries::Changes changes = binaries_.update(files);
  markers_.note_binaries(changes);
  probes_.note_binaries(changes);
}

}  // namespace rsvp
