#include "capture/locks/lock_watcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <thread>

#include "platform/process/awaited.h"

namespace rsvp {
namespace {

// Younger waits are ordinary contention. It is also time enough for a killed process to end.
constexpr Duration kLongLockWait = std::chrono::milliseconds(300);
constexpr Duration kLeastLockReadingInterval = std::chrono::milliseconds(100);
constexpr int kRestPerLockReading = 200;  // times its length
constexpr std::size_t kMostHolders = 256;
constexpr int kLooksAtGilWaiter = 3;
constexpr Duration kRunOfGilWaiter = std::chrono::microseconds(200);

}  // namespace

void LockWatcher::note_switch(const SwitchRecord& record) {
  using enum SwitchRecord::Kind;
  if (waiters_.empty() || record.kind == Blocked || record.kind == Woken) return;
  const auto waiter = waiters_.find(record.tid);
  if (waiter == waiters_.end() || record.time < waiter->second.since) return;
  if (waiter->second.was_read && !changed_at_) changed_at_ = record.time;
  waiters_.erase(waiter);
}

void LockWatcher::read_if_due(Timestamp now) {
  if (now < next_reading_) return;
  next_reading_ = now + kLeastLockReadingInterval;
  const Timestamp old = now - kLongLockWait;
  const auto is_news = [old](const auto& entry) {
    return !entry.second.was_read && entry.second.since <= old;
  };
  if (changed_at_.value_or(now) > old && std::ranges::none_of(waiters_, is_news)) return;
  read(old);
  next_reading_ += (session_.sources.now() - now) * kRestPerLockReading;
}

void LockWatcher::read_all() {
  read(Timestamp::max());
}

void LockWatcher::read(Timestamp older_than) {
  std::vector<std::pair<Timestamp, Tid>> oldest;
  for (auto& [tid, waiter] : waiters_) {
    if (waiter.since > older_than) continue;
    waiter.was_read = true;
    oldest.emplace_back(waiter.since, tid);
  }
  // The oldest come first, since the others queue up behind a cycle.
  std::ranges::sort(oldest);
  oldest.resize(std::min(oldest.size(), kMostLockWaits));

  struct Seen {
    ProcessContext* process;
    Tid tid;
    ThreadClock clock;
    BlockedThread blocked;
    std::optional<LockWait> wait;
  };
  std::vector<Seen> seen;
  for (const auto& [since, tid] : oldest) {
    ProcessContext* process = session_.find(waiters_.at(tid).pid);
    const auto probe = process != nullptr ? process->process.probe(tid) : nullptr;
    const auto clock = probe ? probe->clock() : std::nullopt;
    const auto blocked = clock ? probe->copy_while_blocked({}) : std::nullopt;
    if (blocked && blocked->system_call) seen.push_back({process, tid, *clock, *blocked});
    if (!clock) waiters_.erase(tid);
  }
  // A thread that waits for the GIL wakes every 5 ms. But it gets no further while the holder stays blocked.
  LockWaitsRead event;
  std::map<Tid, std::vector<LockWait>> behind_gil;  // by its holder
  for (const auto& [pid, process] : session_.by_pid) {
    const bool is_wanted =
        older_than == Timestamp::max() || std::ranges::count(seen, process, &Seen::process) > 0;
    PythonGil* gil = process->stacks.python().gil();
    const Tid holder = is_wanted && gil != nullptr ? gil->present_holder() : Tid{};
    if (std::ranges::count(seen, holder, &Seen::tid) > 0) {
      behind_gil[holder] = waits_for_gil(*process, holder);
    } else if (holder && older_than == Timestamp::max()) {
      std::ranges::move(waits_for_gil(*process, holder), std::back_inserter(event.waits));
    }
  }
  std::unordered_map<Pid, InnerTids> inner_tids;
  for (Seen& each : seen) each.wait = describe(*each.process, each.tid, each.blocked, inner_tids);
  for (Seen& each : seen) {
    const auto clock = each.wait ? each.process->process.probe(each.tid)->clock() : std::nullopt;
    if (!clock || clock->has_run_since(each.clock)) continue;
    event.waits.push_back(std::move(*each.wait));
    std::ranges::move(behind_gil[each.tid], std::back_inserter(event.waits));
  }
  event.waits.resize(std::min(event.waits.size(), kMostLockWaits));

  changed_at_.reset();
  if (std::exchange(has_sent_any_, !event.waits.empty()) || has_sent_any_)
    session_.events.add(session_.sources.now(), std::move(event));
}

std::vector<LockWait> LockWatcher::waits_for_gil(ProcessContext& process, Tid holder) {
  std::vector<LockWait> waits;
  for (const Tid tid : process.process.threads()) {
    const auto probe = process.process.probe(tid);
    std::optional<BlockedThread> blocked;
    for (int look = 0; look < kLooksAtGilWaiter && !blocked && tid != holder; ++look) {
      if (look > 0) std::this_thread::sleep_for(kRunOfGilWaiter);
      blocked = probe->copy_while_blocked({});
    }
    if (blocked && process.stacks.python().gil()->awaited_by(tid, blocked->registers))
      waits.push_back({id_of_thread(process, blocked->time, tid),
                       LockKind::Gil,
                       std::string(kGilAsLock),
                       {id_of_thread(process, blocked->time, holder)}});
  }
  return waits;
}

// Empty if one of them is not profiled, or if they are too many.
std::vector<ThreadId> LockWatcher::threads_of(const std::vector<Pid>& processes, Timestamp now) {
  std::vector<ThreadId> threads;
  for (const Pid pid : processes) {
    ProcessContext* process = session_.find(pid);
    const std::vector<Tid> tids = process != nullptr ? process->process.threads() : std::vector<Tid>();
    if (tids.empty() || threads.size() + tids.size() > kMostHolders) return {};
    for (const Tid tid : tids) threads.push_back(id_of_thread(*process, now, tid));
  }
  return threads;
}

std::optional<LockWait> LockWatcher::describe(ProcessContext& process, Tid tid, const BlockedThread& blocked,
                                              std::unordered_map<Pid, InnerTids>& inner_tids) {
  const long number = *blocked.system_call;
  const std::optional<LockCall> call = lock_call_of(number, blocked.registers);
  if (!call) return std::nullopt;
  const Timestamp now = blocked.time;
  LockWait wait{.thread = id_of_thread(process, now, tid),
                .kind = call->kind,
                .has_timeout = call->has_timeout,
                .is_shared = call->is_shared};
  if (call->kind == LockKind::File) {
    wait.has_timeout = may_have_alarm(process.process);
    wait.lock = path_of_descriptor(process.process, tid, *descriptor_of_call(number, blocked.registers));
    wait.holders = threads_of(
        holders_of_file_lock(session_.processes, process.process, tid, number, blocked.registers), now);
    return wait;
  }
  if (const std::vector<Pid> children = awaited_children(process.process, tid, number); !children.empty()) {
    wait.holders = threads_of(children, now);
    return wait.holders.empty() || may_have_alarm(process.process) ? std::nullopt : std::optional(wait);
  }

  const Tid inner = owner_of_lock(process.process, tid, number, blocked.registers);
  if (!inner) return std::nullopt;
  const auto owner_in = [&](ProcessContext& each) {
    const Tid outer =
        inner_tids.try_emplace(each.process.pid(), each.process).first->second.outer(inner, now);
    if (outer && each.process.probe(outer)->clock()) wait.holders = {id_of_thread(each, now, outer)};
    return !wait.holders.empty();
  };
  // A lock in shared memory can have its owner in another process.
  const auto is_in_other = [&](const auto& entry) { return owner_in(*entry.second); };
  if (!owner_in(process) && (!call->is_shared || std::ranges::none_of(session_.by_pid, is_in_other)))
    return std::nullopt;
  if (call->kind == LockKind::Join) return wait;
  wait.lock = objects_.symbol_at(process, call->address);
  if (wait.lock.empty()) wait.lock = fmt::format("{:#x}", call->address.value);
  return wait;
}

}  // namespace rsvp
