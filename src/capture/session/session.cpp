#include "capture/session/session.h"

#include <algorithm>

namespace rsvp {
namespace {

// Short, because only a collection lengthens a deep stack's copy or starts the reads of its outer frames.
constexpr Duration kCollectInterval = std::chrono::milliseconds(34);
// A launched program may be over in moments, taking its mappings with it, so the first rounds come sooner.
constexpr Duration kFirstCollectInterval = std::chrono::milliseconds(2);
// Short enough for a wait of 10 ms to be caught.
constexpr Duration kQuickPollInterval = std::chrono::microseconds(8'600);
constexpr std::size_t kEventsWorthSending = 2000;

}  // namespace

ProcessCapture& Session::add(const Process& process) {
  ProcessCapture& added = processes_.emplace_back(context_, process, next_process_, options_, sink_);
  ++next_process_.value;
  options_.launched_path.reset();
  send();
  return added;
}

// Rounds of collection come about 30 times a second. Every third also reads the counters, and tells the
// history how far all events have come.
void Session::run(const std::function<std::optional<CaptureRequests>()>& requests) {
  const Clock& clock = context_.sources;
  const Timestamp end = options_.duration ? clock.now() + *options_.duration : Timestamp::max();
  for (ProcessCapture& process : processes_) process.start();
  Timestamp next_reading;
  for (Duration interval = kFirstCollectInterval; finish_exited() && clock.now() < end;
       interval = std::min(2 * interval, kCollectInterval)) {
    const std::optional<CaptureRequests> asked = requests();
    if (!asked) break;
    Timestamp collected_at = Timestamp::max();
    for (ProcessCapture& process : processes_) {
      process.serve(*asked);
      collected_at = std::min(collected_at, process.collect());
      if (process.take_need_for_early_collect()) interval = kFirstCollectInterval;
    }
    if (const Timestamp now = clock.now(); now >= next_reading) {
      for (ProcessCapture& process : processes_) process.read_counters(now);
      context_.events.add(collected_at, CaughtUp{});
      next_reading = (now - next_reading < kReadingInterval / 2 ? next_reading : now) + kReadingInterval;
      if (now - sent_at_ >= options_.batching_delay || context_.events.size() > kEventsWorthSending) send();
    }
    if (interval < kCollectInterval) send();
    wait(std::clamp(std::min(end, next_reading) - clock.now(), Duration{}, interval));
  }
  finish();
}

void Session::send(bool is_last) {
  sent_at_ = context_.sources.now();
  NamingWork work = context_.modules.take_naming_work(is_last);
  if (Events events = context_.events.take(); !events.empty()) sink_(std::move(events));
  namer_.submit(std::move(work));
}

bool Session::finish_exited() {
  for (auto process = processes_.begin(); process != processes_.end();) {
    if (!process->has_exited()) {
      ++process;
      continue;
    }
    // Its exit must follow the last CaughtUp, which finish() sees to.
    if (processes_.size() == 1) return false;
    if (const auto exit = process->finish()) context_.events.add(context_.sources.now(), *exit);
    process = processes_.erase(process);
  }
  return true;
}

// Only the first process's buffers can cut this short.
void Session::wait(Duration timeout) {
  Timestamp now = context_.sources.now();
  const Timestamp end = now + timeout;
  const auto needs_polls = [&now](ProcessCapture& process) { return process.waits().needs_quick_polls(now); };
  for (; end - now > kQuickPollInterval && std::ranges::any_of(processes_, needs_polls);
       now = context_.sources.now()) {
    if (!processes_.front().wait(std::min(kQuickPollInterval, (end - now) / 2))) return;
    for (ProcessCapture& process : processes_) process.waits().quick_poll();
  }
  processes_.front().wait(std::max(end - now, Duration{}));
}

void Session::finish() {
  std::vector<ProcessExited> exits;
  for (ProcessCapture& process : processes_) {
    if (const auto exit = process.finish()) exits.push_back(*exit);
  }
  const Timestamp now = context_.sources.now();
  context_.events.add(now, CaughtUp{.is_last = true});
  for (const ProcessExited& exit : exits) context_.events.add(now, exit);
  send(true);
  namer_.refresh();
}

}  // namespace rsvp
