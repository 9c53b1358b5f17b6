#include "app/report_run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "analysis/wording.h"
#include "app/messages.h"
#include "model/text.h"
#include "platform/clock.h"
#include "platform/output_file.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPatienceForNames = 120s;
constexpr Duration kPatienceForDownloads = 15s;

// Without a window, times matter only until hitches and transactions have been traced.
constexpr HistoryLimits kWholeRunLimits{
    .samples = 65'536, .readings = 64, .switches = 150'000, .waits = 4096, .fold_old_samples = true};

std::string progress_text(const Snapshot& snapshot, std::optional<Duration> duration) {
  return fmt::format(
      "{}: {}{}, {} ({}), {} lost; Ctrl-C ends the run", printable(file_name_of(snapshot.target.path)),
      duration_text(snapshot.now - snapshot.start), duration ? " of " + duration_text(*duration) : "",
      counted(snapshot.sampled.samples, "sample"), sampler_text(snapshot.sampling),
      count_text(snapshot.lost()));
}

void wait_for_end(Attachment& attachment, const Options& options) {
  // A launched program shares the terminal, so it gets a few whole lines instead of one that is rewritten.
  const bool is_launched = !options.command.empty();
  ProgressLine progress;
  for (std::uint64_t round = 1, next_line = 3;
       !attachment.capture().wait_for_end(100ms) && !interrupt_requested(); ++round) {
    if (!progress.is_visible()) continue;
    if (!is_launched) {
      progress.show(progress_text(attachment.snapshot(), options.duration));
    } else if (round == next_line) {
      next_line *= 10;
      tell_user(progress_text(attachment.snapshot(), options.duration));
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
    if (waited > (downloads ? kPatienceForDownloads : kPatienceForNames) ||
        interrupt_requested() != was_interrupted)
      return false;
    if (waited > 200ms) progress.show(downloads ? "downloading debug data" : "reading debug data");
  }
  return true;
}

}  // namespace

bool run_for_reports(ChosenTarget& target, const Options& options) {
  std::vector<OutputFile> files;
  files.reserve(options.outputs.size());
  for (const OutputChoice& output : options.outputs) {
    files.push_back(output.path == "-" ? OutputFile::standard_output() : OutputFile::open(output.path));
  }

  Attachment attachment(target, options, kWholeRunLimits);
  wait_for_end(attachment, options);
  const bool has_all_names = wait_for_names(attachment.capture());
  bool failed = attachment.capture().failure().has_value();
  Report report(attachment.finish(), options.query, attachment.source_reader());
  if (!has_all_names)
    report.warnings.push_back(
        {Topic::Names,
         "some debug data was still loading, so names or lines are missing: run again, or for longer"});

  // One file that fails does not cost the others.
  for (std::size_t i = 0; i < files.size(); ++i) {
    try {
      files[i].replace_contents(options.outputs[i].format->write(report));
      if (options.outputs[i].path != "-")
        tell_user(fmt::format("wrote {} ({})", printable(files[i].name()),
                              counted(report.profile.total.samples, "sample")));
    } catch (const Error& error) {
      tell_user(error.what());
      failed = true;
    }
  }
  const auto shows_warnings = [](const OutputChoice& output) {
    return output.path == "-" && output.format == &kFormats.front();
  };
  if (std::ranges::none_of(options.outputs, shows_warnings) || isatty(STDOUT_FILENO) == 0) {
    for (const Warning& warning : report.warnings) tell_user(warning.text);
  }
  if (report.snapshot.exit && report.snapshot.exit->code != 0)
    tell_user(fmt::format("the target {}", exit_text(*report.snapshot.exit)));
  return !failed;
}

}  // namespace rsvp
