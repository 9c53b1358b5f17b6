#include "app/runs/playback.h"

#include <fmt/core.h>

#include "analysis/history/history.h"
#include "base/text.h"
#include "platform/signals.h"
#include "symbols/source/source_files.h"

namespace rsvp {
namespace {

constexpr std::chrono::milliseconds kPlaybackPoll{100};

}  // namespace

Playback::Playback(const std::string& path)
    : file_(path),
      reader_(file_.name(),
              file_.is_regular() ? RecordingReader::Source::File : RecordingReader::Source::Pipe) {
  if (file_.is_terminal())
    throw Error(fmt::format("{} is a terminal: name a recording, or pipe one in", file_.name()));
  while (first_.empty()) {
    if (interrupt_requested()) throw Error(fmt::format("interrupted before {} had begun", file_.name()));
    auto events = read();
    first_ = events ? std::move(*events) : reader_.finish();
  }
  if (const auto* found = std::get_if<ProcessFound>(&first_.front().what)) executable_ = found->target.path;
}

void Playback::check_is_not_among(const std::vector<OutputChoice>& outputs) const {
  for (const OutputChoice& output : outputs) {
    if (file_.is_at(output.path))
      throw UsageError(fmt::format("{} cannot be both read and written", file_.name()));
  }
}

SourceReader Playback::source_reader(bool is_for_screen) const {
  return make_source_reader({.executable = executable_,
                             .search_path = source_search_path(),
                             .only_source_code = true,
                             .shows_scripts = is_for_screen});
}

void Playback::play(const EventTap& tap, const std::function<bool()>& stops) {
  const auto pass = [&](Events events) {
    if (first_part_) events = first_part_->of(std::move(events));
    if (!events.empty()) tap(events);
  };
  for (std::optional events = take_first_events(); events; events = read()) {
    pass(std::move(*events));
    if (stops()) return pass(reader_.finish(RecordingReader::Ending::Stopped));
  }
  pass(reader_.finish());
}

std::optional<Events> Playback::read() {
  if (Events events = reader_.next(); !events.empty()) return events;
  // Someone else may hold a pipe open.
  if (reader_.damage() || (reader_.is_whole() && !file_.is_regular())) return std::nullopt;
  try {
    const auto bytes = file_.read(kPlaybackPoll);
    if (!bytes) return std::nullopt;
    reader_.feed(*bytes);
  } catch (const Error& error) {
    reader_.fail(error.what());
  }
  return reader_.next();
}

std::shared_ptr<const PinnedProfile> load_baseline(const Options& options) {
  if (options.baseline.empty()) return nullptr;
  Playback playback(options.baseline);
  playback.check_is_not_among(options.outputs);
  History history(kWholeRunLimits, playback.rules());
  playback.play([&](const Events& events) { history.add(events); }, interrupt_requested);
  if (playback.damage()) throw Error(fmt::format("no baseline: {}", *playback.damage()));
  if (interrupt_requested()) throw Error("interrupted while reading the baseline");
  return std::make_shared<const PinnedProfile>(
      PinnedProfile{std::string(file_name_of(playback.file().name())), history.snapshot(), {}, true});
}

}  // namespace rsvp
