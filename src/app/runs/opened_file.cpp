#include "app/runs/opened_file.h"

#include <fmt/core.h>

#include "analysis/history/history.h"
#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "base/error.h"
#include "platform/clock.h"
#include "platform/signals.h"

namespace rsvp {

OpenedFile::OpenedFile(std::string path, Playback& playback, const FrameRules& rules)
    : path_(std::move(path)) {
  History history(kOpenedFileLimits, rules);
  ProgressLine progress;
  Timestamp shown_at = monotonic_now();
  playback.play(
      [&](const Events& events) {
        history.add(events);
        if (monotonic_now() - shown_at < std::chrono::milliseconds(200)) return;
        shown_at = monotonic_now();
        progress.show(fmt::format("{}: {} read", playback.file().name(),
                                  counted(history.snapshot().cpu.total.samples, "sample")));
      },
      interrupt_requested);
  snapshot_ = history.snapshot();
}

Snapshot OpenedFile::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return snapshot_;
}

void OpenedFile::set_frame_target(std::optional<Duration> target, const std::stop_token& stop) {
  FrameRules rules = snapshot().frames.rules;
  rules.target = target;
  Snapshot judged = read_again(rules, std::nullopt, stop);
  const std::scoped_lock lock(mutex_);
  snapshot_ = std::move(judged);
}

Snapshot OpenedFile::read_until(Timestamp until, const std::stop_token& stop) const {
  return read_again(snapshot().frames.rules, until, stop);
}

Snapshot OpenedFile::read_again(const FrameRules& rules, std::optional<Timestamp> until,
                                const std::stop_token& stop) const {
  if (path_ == "-") throw Error("standard input cannot be read again: open the recording by its name");
  const Snapshot first = snapshot();
  Playback playback(path_);
  History history(kOpenedFileLimits, rules);
  bool is_far_enough = false;
  playback.play(
      [&](const Events& events) {
        history.add(events);
        is_far_enough = until && history.caught_up_at() >= *until;
      },
      [&] { return is_far_enough || stop.stop_requested(); });
  if (stop.stop_requested()) throw Error("the reading was stopped");
  Snapshot again = history.snapshot();
  if (again.start != first.start)
    throw Error(fmt::format("{} has changed since it was opened", playback.file().name()));
  // Being stopped early is no fault of the file's.
  again.warnings = first.warnings;
  return again;
}

}  // namespace rsvp
