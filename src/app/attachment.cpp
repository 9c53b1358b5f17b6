#include "app/attachment.h"

#include <algorithm>
#include <cstdlib>

#include "app/find_process.h"
#include "platform/clock.h"
#include "symbols/source_files.h"

namespace rsvp {
namespace {

std::optional<LaunchedProgram> launch_if_asked(const Options& options) {
  if (options.command.empty()) return std::nullopt;
  return LaunchedProgram(
      {options.command, std::ranges::count(options.outputs, "-", &OutputChoice::path) > 0});
}

// Naming them costs more than a short run's other names together.
bool may_show_kernel_frames(const Options& options) {
  const auto is_recording = [](const OutputChoice& output) { return output.format->is_recording(); };
  return options.outputs.empty() || options.query.with_kernel_frames ||
         std::ranges::any_of(options.outputs, is_recording);
}

}  // namespace

SourceReader source_reader_for(FileTree tree, std::string executable) {
  const char* search_path = std::getenv("RSVP_SRC_PATH");
  return make_source_reader(
      {std::move(tree), std::move(executable), search_path != nullptr ? search_path : ""});
}

ChosenTarget::ChosenTarget(const Options& options)
    : launched(launch_if_asked(options)),
      process(launched ? launched->pid() : find_process(options.target)) {}

Attachment::Attachment(ChosenTarget& target, const Options& options, HistoryLimits limits, EventTap tap)
    : history_(limits, options.frame_rules.over({}), std::move(tap)) {
  const auto launched_path = target.launched ? std::optional(target.launched->path()) : std::nullopt;
  source_reader_ =
      source_reader_for(target.process.file_tree(), launched_path.value_or(target.process.describe().path));
  capture_.emplace(target.process,
                   CaptureOptions{options.sampler, options.rate_hz, options.duration, launched_path,
                                  options.probes, may_show_kernel_frames(options)},
                   history_.sink());
  capture_->start(target.launched ? &*target.launched : nullptr);
}

void Attachment::mark_scene(const std::string& name, bool begins) {
  const Timestamp now = monotonic_now();
  history_.sink()({begins ? Event{now, SceneBegan{name}} : Event{now, SceneEnded{name}}});
}

Snapshot Attachment::finish() {
  capture_.reset();
  history_.finish();
  return history_.snapshot();
}

}  // namespace rsvp
