#include "app/playback.h"

#include <fmt/core.h>

#include "app/outputs.h"
#include "model/text.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

constexpr std::chrono::milliseconds kPlaybackPoll{100};

}  // namespace

Playback::Playback(const std::string& path) : file_(path), reader_(file_.name()) {
  if (file_.is_terminal())
    throw Error(fmt::format("{} is a terminal: name a recording, or pipe one in", file_.name()));
  while (first_.empty()) {
    if (interrupt_requested()) throw Error(fmt::format("interrupted before {} had begun", file_.name()));
    auto events = read();
    first_ = events ? std::move(*events) : reader_.finish();
  }
  if (const auto* found = std::get_if<TargetFound>(&first_.front().what)) executable_ = found->target.path;
}

void Playback::play(const EventTap& tap, const std::function<bool()>& stops) {
  for (std::optional events = take_first_events(); events; events = read()) {
    if (!events->empty()) tap(*events);
    if (stops()) return tap(reader_.finish(RecordingReader::Ending::Stopped));
  }
  tap(reader_.finish());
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
  History history(kWholeRunLimits, playback.rules());
  playback.play([&](const Events& events) { history.add(events); }, interrupt_requested);
  if (playback.damage()) throw Error(fmt::format("no baseline: {}", *playback.damage()));
  if (interrupt_requested()) throw Error("interrupted while reading the baseline");
  return std::make_shared<const PinnedProfile>(
      PinnedProfile{std::string(file_name_of(playback.file().name())),
                    history.snapshot(),
                    {.threads = options.query.threads}});
}

}  // namespace rsvp
