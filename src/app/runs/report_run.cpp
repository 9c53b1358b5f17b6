#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <thread>

#include "analysis/history/shown_stacks.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "app/outputs/outputs.h"
#include "app/push/push_feed.h"
#include "app/runs/runs.h"
#include "base/text.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/signals.h"
#include "platform/system.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTimeoutForNames = 120s;
constexpr Duration kTimeoutForDownloads = 15s;

std::string progress_text(const Snapshot& snapshot, std::optional<Duration> duration) {
  return fmt::format(
      "{}: {}{}, {} ({}), {} lost; Ctrl-C ends the run", printable(file_name_of(snapshot.root().target.path)),
      duration_text(snapshot.now - snapshot.start), duration ? " of " + duration_text(*duration) : "",
      counted(snapshot.cpu.total.samples, "sample"), sampler_text(snapshot.sampling),
      count_text(snapshot.cpu.lost()));
}

// A command that leaves a daemon behind would otherwise seem to hang. False if there is nothing to tell.
bool tell_of_survivors(const Snapshot& snapshot) {
  const auto survivor = std::ranges::find_if(snapshot.processes, [](const auto& each) { return !each.exit; });
  if (!snapshot.root().exit || survivor == snapshot.processes.end()) return false;
  tell_user(fmt::format("{} has exited, but {} runs on and is still profiled: Ctrl-C ends the run",
                        printable(snapshot.root().name), printable(process_title(*survivor))));
  return true;
}

void wait_for_end(Attachment& attachment, const Outputs& outputs, PushFeed* feed, const Options& options) {
  // A launched program shares the terminal, so it gets a few whole lines instead of one that is rewritten.
  const bool is_launched = !options.command.empty();
  // The rsvp at the other end may have its view on this terminal.
  const bool feeds_another = std::ranges::any_of(options.outputs, [](const OutputChoice& output) {
    return output.path == "-" && output.format->is_recording();
  });
  ProgressLine progress;
  bool has_told_of_survivors = false;
  for (std::uint64_t round = 1, next_line = 3;
       !attachment.capture().wait_for_end(100ms) && !interrupt_requested() && !outputs.have_all_failed();
       ++round) {
    if (feed != nullptr && round % 10 == 0) feed->push_if_due(attachment.history().snapshot());
    if (is_launched && round % 10 == 0 && !has_told_of_survivors)
      has_told_of_survivors = tell_of_survivors(attachment.history().snapshot());
    if (feeds_another || !progress.is_visible()) continue;
    if (!is_launched) {
      progress.show(progress_text(attachment.history().snapshot(), options.duration));
    } else if (round == next_line) {
      next_line *= 10;
      tell_user(progress_text(attachment.history().snapshot(), options.duration));
    }
  }
  // Ctrl-C has reached a launched program too, and how it ends belongs in the report.
  if (is_launched) attachment.capture().wait_for_end(300ms);
  attachment.capture().stop();
}

// False if some names were not worth waiting for.
bool wait_for_names(const Capture& capture) {
  ProgressLine progress;
  // Ctrl-C may have ended the run. Pressed for the first time now, it ends the wait.
  const bool was_interrupted = interrupt_requested();
  const Timestamp start = monotonic_now();
  for (Namer::State state; (state = capture.naming()) != Namer::State::Idle;
       std::this_thread::sleep_for(5ms)) {
    const bool downloads = state == Namer::State::Downloading;
    const Duration waited = monotonic_now() - start;
    if (waited > (downloads ? kTimeoutForDownloads : kTimeoutForNames) ||
        interrupt_requested() != was_interrupted)
      return false;
    if (waited > 200ms) progress.show(downloads ? "downloading debug data" : "reading debug data");
  }
  return true;
}

}  // namespace

// A running thread is not stopped, so its stack is its last sample. That takes a moment of sampling.
bool print_stacks(ChosenTarget& target, Options options) {
  options.duration = 150ms;
  Attachment attachment(target, options, kWholeRunLimits, {});
  while (!attachment.capture().wait_for_end(100ms) && !interrupt_requested()) {
  }
  attachment.capture().stop();
  if (!wait_for_names(attachment.capture()))
    attachment.history().sink()({{{}, warning("debug_data_unfinished")}});
  const std::optional<std::string> failure = attachment.capture().failure();
  Snapshot snapshot = attachment.finish();
  show_interpreter(snapshot, options.query.with_interpreter_frames);
  if (failure) throw Error(*failure);
  if (snapshot.exit) throw Error("the target exited before its stacks were read");
  std::vector<Warning> warnings = unmatched_names(snapshot, options.query);
  std::ranges::copy_if(snapshot.warnings, std::back_inserter(warnings), [](const Warning& each) {
    return each.topic == Topic::Stacks || each.topic == Topic::Names || each.topic == Topic::Threads ||
           has_code(each, "waits_lack_stacks");
  });
  std::ranges::copy_if(warnings_for(snapshot, make_profile(snapshot, options.query)),
                       std::back_inserter(warnings),
                       [](const Warning& each) { return has_code(each, "python_functions_hidden"); });
  for (const Warning& each : warnings) tell_user(text_of(each));
  const std::string text = thread_stacks_report(snapshot, options.query);
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return true;
  if (errno != EPIPE) tell_user(fmt::format("cannot write the stacks: {}", std::strerror(errno)));
  return errno == EPIPE;
}

Outcome run_for_reports(ChosenTarget& target, const Options& options) {
  return_large_blocks_when_freed();
  const auto baseline = load_baseline(options);
  Outputs outputs(options.outputs, options.frame_rules.over({}), options.command_lines());
  std::optional<PushQueue> pushes;
  std::optional<PushFeed> feed;
  if (options.push) feed.emplace(pushes.emplace(*options.push), options.query);
  Attachment attachment(target, options, feed ? with_room_for_pushes(outputs.limits()) : outputs.limits(),
                        [&](const Events& events) { outputs.record(events); });
  outputs.start_writing();
  wait_for_end(attachment, outputs, feed ? &*feed : nullptr, options);
  if (!outputs.have_all_failed() && !wait_for_names(attachment.capture()))
    attachment.history().sink()({{{}, warning("debug_data_unfinished")}});
  const bool has_failed = attachment.capture().failure().has_value();
  Report report(attachment.finish(), options.query, attachment.source_reader(), baseline.get(),
                options.command_lines());
  report.check(options.checks);
  if (feed) feed->push_rest(report.snapshot);
  const bool has_written = outputs.finish(report);
  const bool has_pushed = !pushes || pushes->finish();
  return outcome_of(has_written && has_pushed && !has_failed, report.checks);
}

void print_report_unless_written(Options& options, std::string_view when) {
  if (!options.outputs.empty()) return;
  if (options.checks.empty() && options.runs.empty())
    tell_user(fmt::format("printing a {} report instead{}", options.default_format->name, when));
  options.outputs.push_back({"-", options.default_format});
}

}  // namespace rsvp
