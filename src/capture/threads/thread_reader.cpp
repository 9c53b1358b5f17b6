#include "capture/threads/thread_reader.h"

#include <algorithm>
#include <array>

#include "model/warn.h"
#include "platform/clock.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr std::size_t kFewMonitoredThreads = 64;
constexpr Duration kReadingSweepSlice = std::chrono::milliseconds(15);

constexpr Duration kRenameInterval = std::chrono::seconds(1);

// Enough to get out of the library that made the blocking call.
constexpr std::size_t kBlockedStackBytes = 8192;

bool is_blocked(ThreadState state) {
  return state == ThreadState::Sleeping || state == ThreadState::DiskWait || state == ThreadState::Stopped;
}

}  // namespace

ThreadReader::ThreadReader(ProcessContext& context) : context_(context) {}

// With a tracer, only the threads that were there before it are polled, and only once.
void ThreadReader::read(Reading& reading, std::optional<Duration> process_time) {
  const bool has_tracer = context_.session.has_tracer;
  now_ = reading.time;
  interval_ = reading.interval;
  samples_kernel_time_ = reading.samples_kernel_time;
  const bool is_known = has_tracer && context_.was_fork_reported;
  if (!std::exchange(has_polled_, true) && !is_known) {
    poller_.emplace(
        process_, context_.sources, kFewMonitoredThreads,
        ThreadPoller::Listener{.found = [this](const PolledThread& polled) { on_found(polled); },
                               .polled = [this](const PolledThread& polled) { on_polled(polled); },
                               .gone =
                                   [this](Tid tid) {
                                     threads_.erase(tid);
                                     to_locate_.erase(tid);
                                     context_.burst_weights.forget(tid);
                                     context_.threads.ended(now_, tid);
                                   }});
  }
  if (poller_) poller_->poll(now_, kReadingSweepSlice, process_time);
  if (has_tracer) read_switched(reading);
  context_.threads.close_initial_list();
  context_.threads.tidy(now_, has_tracer);
  locate_blocked_threads(reading);
  warn_if_hidden();
  reading.active.insert(reading.active.end(), active_.begin(), active_.end());
  active_.clear();
  reading.switches += std::exchange(switches_, 0);
  reading.polled_time += std::exchange(polled_time_, {});
}

void ThreadReader::read_switched(Reading& reading) {
  poller_.reset();
  threads_ = {};
  context_.switched.read(reading.switches_until, [this](const SwitchedThreads::Thread& thread) {
    events_.add(now_, ThreadRead{thread.id, thread.state, thread.used, interval_});
  });
}

void ThreadReader::warn_if_hidden() {
  const auto why = why_threads_are_hidden(process_);
  const auto next = why ? std::optional(warning("target_unseen", *why)) : std::nullopt;
  if (unseen_warning_ == next || process_.has_exited()) return;
  if (unseen_warning_) events_.add(WarningWithdrawn{*unseen_warning_});
  if (next) events_.add(*next);
  unseen_warning_ = next;
}

void ThreadReader::on_found(const PolledThread& polled) {
  const auto status = polled.probe.status();
  if (!status) return;
  const ThreadId id =
      context_.threads.identify(now_, polled.tid, status->generation, ThreadName{status->name, now_});
  threads_[polled.tid] = {.id = id, .state = status->state, .named_at = now_, .user_time = status->user_time};
  events_.add(now_, ThreadRead{id, status->state});
  if (is_blocked(status->state) && threads_.size() <= kFewMonitoredThreads) to_locate_[polled.tid] = {};
}

void ThreadReader::on_polled(const PolledThread& polled) {
  MonitoredThread& thread = threads_[polled.tid];
  switches_ += polled.runs;
  polled_time_ += polled.used;

  const bool is_quiet = !polled.progressed && !thread.was_active && thread.state != ThreadState::Running;
  // Another thread can rename one that never runs.
  if (is_quiet && now_ - thread.named_at < kRenameInterval) return;
  const auto status = polled.probe.status();
  if (!status) return;
  if (status->state == ThreadState::Ended && thread.state == ThreadState::Ended) return;

  const ThreadId id =
      context_.threads.identify(now_, polled.tid, status->generation, ThreadName{status->name, now_});
  if (context_.session.is_in_bursts)
    context_.burst_weights.add_time(
        polled.tid,
        samples_kernel_time_ ? polled.used : std::max(Duration{}, status->user_time - thread.user_time));
  thread = {id, status->state, polled.progressed, now_, status->user_time};
  if (!is_quiet) events_.add(now_, ThreadRead{thread.id, thread.state, polled.used, interval_});
  if (!polled.progressed) return;
  if (thread.state != ThreadState::Ended) active_.push_back(polled.tid);
  if (is_blocked(thread.state)) to_locate_[polled.tid] = polled.used;
}

void ThreadReader::locate_blocked_threads(Reading& reading) {
  std::vector<std::pair<Duration, Tid>> busiest_first;
  busiest_first.reserve(to_locate_.size());
  for (const auto& [tid, used] : to_locate_) busiest_first.emplace_back(-used, tid);
  const std::size_t count = std::min(busiest_first.size(), reading.stacks_left);
  std::ranges::partial_sort(busiest_first, busiest_first.begin() + static_cast<std::ptrdiff_t>(count));
  busiest_first.resize(count);
  reading.stacks_left -= count;

  for (const auto& [order, tid] : busiest_first) {
    to_locate_.erase(tid);
    std::array<std::byte, kBlockedStackBytes> bytes;
    const auto blocked = process_.probe(tid)->copy_while_blocked(bytes);
    if (!blocked) continue;
    auto stack = context_.stacks.resolve(now_, tid, raw_stack_of(*blocked), StackOrigin::Blocked);
    if (stack && !stack->frames.empty())
      events_.add(now_, ThreadSeenBlocked{context_.threads.identify(now_, tid), std::move(stack->frames)});
  }
}

}  // namespace rsvp
