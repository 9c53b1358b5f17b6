#include "capture/threads/counter_reader.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/process/process_list.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr std::size_t kFewMonitoredThreads = 64;
constexpr Duration kReadingSweepSlice = std::chrono::milliseconds(15);
constexpr Duration kNotableChildrenTime = std::chrono::milliseconds(100);
constexpr Duration kRenameInterval = std::chrono::seconds(1);
// As many as the window has slots for.
constexpr std::size_t kLocatedPerReading = 16;
// Enough to get out of the library that made the blocking call.
constexpr std::size_t kBlockedStackBytes = 8192;

bool is_blocked(ThreadState state) {
  return state == ThreadState::Sleeping || state == ThreadState::DiskWait || state == ThreadState::Stopped;
}

// None if none has done any work, as when a script only runs sleep.
std::optional<ListedProcess> busiest_descendant(const std::vector<ListedProcess>& processes, Pid ancestor) {
  std::optional<ListedProcess> busiest;
  std::vector<Pid> family{ancestor};
  // The list is not read at one moment, so reused pids could form a loop.
  for (std::size_t i = 0; i < family.size() && i < processes.size(); ++i) {
    for (const ListedProcess& process : processes) {
      if (process.parent != family[i] || process.pid == own_pid()) continue;
      family.push_back(process.pid);
      if (process.cpu_time > (busiest ? busiest->cpu_time : Duration{})) busiest = process;
    }
  }
  return busiest;
}

}  // namespace

CounterReader::CounterReader(ProcessContext& context)
    : context_(context),
      network_(context.sources.network(process_)),
      poller_(process_, context.sources, kFewMonitoredThreads,
              {.found = [this](const PolledThread& polled) { on_found(polled); },
               .polled = [this](const PolledThread& polled) { on_polled(polled); },
               .gone =
                   [this](Tid tid) {
                     threads_.erase(tid);
                     to_locate_.erase(tid);
                     context_.threads.ended(now_, tid);
                   }}) {
  try {
    system_calls_ = context.sources.system_calls(process_);
  } catch (const Error& error) {
    events_.add(warning("system_calls_uncounted", error.what()));
  }
}

CounterReader::Reading CounterReader::read(Timestamp now, bool is_paused) {
  interval_ = now_ == Timestamp{} ? Duration{} : now - now_;
  now_ = now;
  if (is_paused) paused_time_ += interval_;
  const auto resources = read_resources();
  poller_.poll(now, kReadingSweepSlice, resources ? std::optional(resources->cpu_time) : std::nullopt);
  context_.threads.close_initial_list();
  context_.threads.tidy(now);
  locate_blocked_threads();
  if (!process_.has_exited()) {
    const auto why = why_threads_are_hidden(process_);
    replace(unseen_warning_, why ? std::optional(warning("target_unseen", *why)) : std::nullopt);
  }
  if (resources && paused_time_ == Duration{}) warn_of_children(*resources);
  return {resources, std::exchange(active_, {}), std::exchange(switches_, 0)};
}

std::optional<Resources> CounterReader::read_resources() {
  auto resources = process_.resources();
  if (!resources) return std::nullopt;
  // A process that has just exited still has its times, but no memory, and hides its I/O from its owner.
  if (resources->resident_bytes == 0 && last_resources_) {
    resources->resident_bytes = last_resources_->resident_bytes;
    if (!resources->io) resources->io = last_resources_->io;
  }
  try {
    if (system_calls_) resources->system_calls = system_calls_->read(now_ - paused_time_);
  } catch (const Error& error) {
    system_calls_.reset();
    events_.add(warning("system_calls_uncounted", error.what()));
  }
  if (network_) resources->network = network_->read(now_ - paused_time_);
  resources->profiler_cpu_time = own_cpu_time();
  events_.add(now_, ResourcesRead{*resources, context_.id});
  return last_resources_ = resources;
}

void CounterReader::replace(std::optional<Warning>& standing, std::optional<Warning> next) {
  if (standing == next) return;
  if (standing) events_.add(WarningWithdrawn{*standing});
  if (next) events_.add(*next);
  standing = std::move(next);
}

// Launcher scripts are a common first target, and give an empty profile. But one may also wait for a helper
// and then exec the program, or a program may start idle, so the warning lasts only while the target is idle.
void CounterReader::look_for_busy_child(const Resources& resources) {
  ++readings_;
  if (readings_ <= 2) early_cpu_time_ = resources.cpu_time;
  if (resources.cpu_time - early_cpu_time_ > kReadingInterval * readings_ / 50)
    return idle_parent_warning_.reset();
  if (readings_ != 5 && readings_ != 15 && readings_ != 60) return;
  if (const auto child = busiest_descendant(list_processes(), process_.pid()))
    idle_parent_warning_ = warning("children_unprofiled", child->name, child->pid.value);
}

// A script's children may all be too short-lived to be found at work.
void CounterReader::warn_of_children(const Resources& resources) {
  look_for_busy_child(resources);
  children_time_ = process_.ended_children_time().value_or(children_time_);
  const Duration lead = children_time_ - resources.cpu_time;
  if (!lead_at_start_) lead_at_start_ = lead;
  std::optional<Warning> next = idle_parent_warning_;
  if (!next && lead - *lead_at_start_ > kNotableChildrenTime) next = warning("ended_children_unprofiled");
  replace(children_warning_, std::move(next));
}

void CounterReader::on_found(const PolledThread& polled) {
  const auto status = polled.probe.status();
  if (!status) return;
  const ThreadId id =
      context_.threads.identify(now_, polled.tid, status->generation, ThreadName{status->name, now_});
  threads_[polled.tid] = {.id = id, .state = status->state, .named_at = now_};
  events_.add(now_, ThreadRead{id, status->state});
  if (is_blocked(status->state) && threads_.size() <= kFewMonitoredThreads) to_locate_[polled.tid] = {};
}

void CounterReader::on_polled(const PolledThread& polled) {
  MonitoredThread& thread = threads_[polled.tid];
  switches_ += polled.runs;
  const bool is_quiet = !polled.progressed && !thread.was_active && thread.state != ThreadState::Running;
  // Another thread can rename one that never runs.
  if (is_quiet && now_ - thread.named_at < kRenameInterval) return;
  const auto status = polled.probe.status();
  if (!status) return;
  if (status->state == ThreadState::Ended && thread.state == ThreadState::Ended) return;

  const ThreadId id =
      context_.threads.identify(now_, polled.tid, status->generation, ThreadName{status->name, now_});
  thread = {id, status->state, polled.progressed, now_};
  if (!is_quiet) events_.add(now_, ThreadRead{thread.id, thread.state, polled.used, interval_});
  if (!polled.progressed) return;
  if (thread.state != ThreadState::Ended) active_.push_back(polled.tid);
  if (is_blocked(thread.state)) to_locate_[polled.tid] = polled.used;
}

void CounterReader::locate_blocked_threads() {
  std::vector<std::pair<Duration, Tid>> busiest_first;
  busiest_first.reserve(to_locate_.size());
  for (const auto& [tid, used] : to_locate_) busiest_first.emplace_back(-used, tid);
  std::ranges::sort(busiest_first);
  busiest_first.resize(std::min(busiest_first.size(), kLocatedPerReading));

  for (const auto& [order, tid] : busiest_first) {
    to_locate_.erase(tid);
    std::array<std::byte, kBlockedStackBytes> bytes;
    const auto blocked = process_.probe(tid)->copy_while_blocked(bytes);
    if (!blocked) continue;
    auto stack =
        context_.stacks.resolve(now_, tid, {blocked->registers, blocked->stack}, StackOrigin::Blocked);
    if (stack && !stack->frames.empty())
      events_.add(now_, ThreadSeenBlocked{threads_[tid].id, std::move(stack->frames)});
  }
}

}  // namespace rsvp
