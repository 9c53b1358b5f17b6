#include "app/runs/attachment.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/wording/warnings.h"
#include "app/cli/find_process.h"
#include "app/cli/messages.h"
#include "base/text.h"
#include "capture/sources/sources.h"
#include "platform/sources/suspender.h"
#include "platform/system.h"
#include "symbols/source/source_files.h"

namespace rsvp {
namespace {

// The text report that replaces a missing display can share standard output with the program.
bool needs_standard_output(const Options& options) {
  if (options.outputs.empty()) return options.default_format != &kFormats.front();
  return std::ranges::any_of(options.outputs, [](const OutputChoice& output) {
    return output.path == "-" || output.path == "/dev/stdout";
  });
}

std::optional<LaunchedProgram> launch_if_asked(const Options& options) {
  if (options.command.empty()) return std::nullopt;
  return LaunchedProgram({options.command, needs_standard_output(options),
                          options.query.measure().is_of_blocks, !options.no_children});
}

// Such a run is never viewed, live or from a recording.
bool is_only_for_reports(const Options& options) {
  const auto is_recording = [](const OutputChoice& output) { return output.format->is_recording(); };
  return !options.outputs.empty() && std::ranges::none_of(options.outputs, is_recording);
}

CaptureOptions capture_options(const Options& options, std::optional<std::string> launched_path) {
  CaptureOptions capture{options.sampler.value_or(Sampler::Perf), options.rate_hz, options.duration,
                         std::move(launched_path), options.probes};
  capture.follows_children = !options.no_children;
  capture.allows_bursts = !options.no_bursts && options.query.mode != Mode::Memory;
  capture.watches_heap = options.query.measure().is_of_blocks;
  capture.is_light = options.is_unattended();
  capture.cgroup = options.cgroup;
  capture.reads_all_threads = options.prints_stacks;
  capture.reads_command_lines = options.include_args || (options.outputs.empty() && !options.is_unattended());
  if (is_only_for_reports(options) || options.prints_stacks || options.is_unattended()) {
    // Naming kernel frames costs more than all the other names of a short run.
    capture.kernel_frames = options.query.with_kernel_frames;
    capture.batching_delay = std::chrono::milliseconds(950);
  }
  return capture;
}

void require_consent_to_ptrace(const Process& process, const std::string& no_perf,
                               const Attachment::PtraceQuestion& ask) {
  const auto no_ptrace = suspension_refusal(process);
  if (!no_ptrace && ask && ask(no_perf)) return;
  throw Error(
      fmt::format("cannot sample PID {}\n  perf: {}\n  ptrace: {}", process.pid().value, no_perf,
                  no_ptrace.value_or(fmt::format("--sampler ptrace works here, but {}", kPtraceRisk))));
}

// `no_probes` is empty if they would be of no use.
[[noreturn]] void refuse_heap(const ChosenTarget& target, const std::string& no_probes) {
  if (!target.launched) {
    throw Error(
        fmt::format("cannot watch the heap of PID {}, since {}{}", target.process.pid().value, no_probes,
                    own_system() == System::Linux
                        ? "\n  Or launch the program, which needs no root: rsvp --mode heap -- PROGRAM"
                        : ""));
  }
  throw Error(fmt::format(
      "cannot watch the heap of {}, since {}{}", printable(target.launched->path()),
      target.launched->preload_refusal()->what(),
      no_probes.empty() ? "" : "\n  That takes probes in place of the preloaded sampler, and " + no_probes));
}

}  // namespace

ChosenTarget::ChosenTarget(const Options& options)
    : launched(launch_if_asked(options)),
      pids(launched ? std::vector{launched->pid()} : find_targets(options.targets, options.cgroup)),
      process(pids.front()) {}

void ChosenTarget::tell_if_left_running(std::string_view more) const {
  if (launched && !process.has_exited())
    tell_user(
        fmt::format("the program (PID {}) has not ended, and is left to run{}", process.pid().value, more));
}

Attachment::Attachment(ChosenTarget& target, const Options& options, HistoryLimits limits, EventTap tap,
                       const PtraceQuestion& ask)
    : history_(limits, options.frame_rules.over({}), std::move(tap)) {
  const auto launched_path = target.launched ? std::optional(target.launched->path()) : std::nullopt;
  source_reader_ =
      make_source_reader({target.process.file_tree(), launched_path.value_or(target.process.describe().path),
                          source_search_path()});
  CaptureOptions capture = capture_options(options, launched_path);
  capture.other_targets.assign(target.pids.begin() + 1, target.pids.end());
  if (target.launched) capture.heap_sampler = target.launched->heap_sampler();
  const auto begin_capture = [&] {
    try {
      capture_.emplace(target.process, capture, history_.sink());
    } catch (const HeapRefused& refusal) {
      refuse_heap(target, refusal.what());
    }
  };
  if (target.launched && target.launched->preload_refusal() &&
      !target.launched->preload_refusal()->allows_probes)
    refuse_heap(target, {});
  try {
    begin_capture();
  } catch (const PerfRefused& refusal) {
    if (options.sampler) throw Error(fmt::format("cannot use perf: {}", refusal.what()));
    require_consent_to_ptrace(target.process, refusal.what(), ask);
    capture.sampler = Sampler::Suspending;
    begin_capture();
  }
  capture_->start(target.launched ? &*target.launched : nullptr);
}

Snapshot Attachment::finish() {
  capture_->stop();
  history_.finish();
  return history_.detailed_snapshot();
}

}  // namespace rsvp
