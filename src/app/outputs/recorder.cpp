#include "app/outputs/recorder.h"

#include <fmt/core.h>

#include "analysis/wording/wording.h"
#include "base/error.h"
#include "base/text.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr std::chrono::milliseconds kRecorderPoll{100};

}  // namespace

Recorder::Recorder(OutputFile file, RecorderLimits limits, CommandLines command_lines)
    : file_(std::move(file)), limits_(limits), writer_(command_lines) {
  if (file_.is_terminal())
    throw Error(
        "a recording is not for a terminal: give -o FILE.rsvp, or pipe it to rsvp --open - (with ssh, leave "
        "out -t)");
}

void Recorder::begin(const FrameRules& rules) {
  const std::scoped_lock lock(mutex_);
  writer_.begin(rules);
}

void Recorder::add(const Events& events) {
  const std::scoped_lock lock(mutex_);
  if (failure_) return;
  if (backlog() > limits_.give_up_above_bytes) {
    failure_ = fmt::format("gave up on {}: it has taken nothing for too long", printable(name()));
  } else if (backlog() > limits_.thin_above_bytes) {
    Events fewer = events;
    const bool was_whole = thinning_.samples + thinning_.others == 0;
    const Thinning taken = thin(fewer);
    thinning_.samples += taken.samples;
    thinning_.others += taken.others;
    if (was_whole && thinning_.samples + thinning_.others > 0)
      fewer.push_back({{}, warning("recording_slow")});
    writer_.add(fewer);
  } else {
    writer_.add(events);
  }
}

void Recorder::start_writing() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    name_own_thread("rsvp-recorder");
    try {
      write_until_done(stop);
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      failure_ = error.what();
      if (written_ > 0)
        *failure_ += fmt::format("; the recording ends after {}", bytes_text(static_cast<double>(written_)));
      changed_.notify_all();
    }
  });
}

bool Recorder::is_behind() const {
  const std::scoped_lock lock(mutex_);
  return !failure_ && backlog() > limits_.thin_above_bytes / 2;
}

bool Recorder::has_failed() const {
  const std::scoped_lock lock(mutex_);
  return failure_.has_value();
}

Recorder::Outcome Recorder::finish(const std::function<bool()>& gives_up) {
  std::unique_lock lock(mutex_);
  Outcome outcome;
  if (thinning_.samples + thinning_.others > 0) {
    outcome.thinned = warning("recording_thinned", counted(thinning_.samples, "sample"),
                              counted(thinning_.others, "other event"));
    writer_.add(Event{{}, *outcome.thinned});
  }
  writer_.end();
  has_ended_ = true;
  changed_.notify_all();

  Timestamp progress_at = monotonic_now();
  for (std::uint64_t seen = written_; !failure_ && backlog() > 0; changed_.wait_for(lock, kRecorderPoll)) {
    if (std::exchange(seen, written_) != written_) progress_at = monotonic_now();
    if (gives_up() || monotonic_now() - progress_at > limits_.timeout) {
      throw Error(fmt::format("gave up on {}: its reader has not taken the last {}", printable(name()),
                              bytes_text(static_cast<double>(backlog()))));
    }
  }
  if (failure_) throw Error(*failure_);
  outcome.bytes = written_;
  return outcome;
}

void Recorder::write_until_done(const std::stop_token& stop) {
  for (bool is_last = false; !is_last && !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, limits_.interval, [this] { return has_ended_; });
    is_last = has_ended_;
    writer_.seal();
    const std::string bytes = writer_.take();
    unwritten_ = bytes.size();
    lock.unlock();
    write(bytes, stop);
  }
  changed_.notify_all();
}

void Recorder::write(std::string_view bytes, const std::stop_token& stop) {
  while (!bytes.empty() && !stop.stop_requested()) {
    const std::size_t count = file_.append(bytes, kRecorderPoll);
    bytes.remove_prefix(count);
    const std::scoped_lock lock(mutex_);
    unwritten_ -= count;
    written_ += count;
  }
}

}  // namespace rsvp
