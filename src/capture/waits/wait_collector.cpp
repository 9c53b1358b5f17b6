#include "capture/waits/wait_collector.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "capture/waits/thread_dump.h"
#include "model/warn.h"
#include "platform/process/awaited.h"
#include "platform/process/process_list.h"
#include "platform/sources/suspender.h"

namespace rsvp {
namespace {

// Quick polls stop when the target has not switched for this long.
constexpr Duration kIdleWithoutQuickPolls = std::chrono::seconds(1);
// Longer than the tracing between two gaps, so that the notice does not flicker.
constexpr Duration kThinnedNoticeLife = std::chrono::milliseconds(700);
// Longer than the time from a stop request to the collection that sees its switches.
constexpr Duration kStopLogLife = std::chrono::milliseconds(250);

SwitchedThreads::Thread& switched_thread(ProcessContext& process, Timestamp time, Tid tid) {
  SwitchedThreads::Thread& thread = process.switched.all()[tid];
  if (!thread.id) thread.id = process.threads.identify(time, tid);
  return thread;
}

// The exit of a child that rsvp is tracing reaches its parent through rsvp, which then seems to be the waker.
ThreadId last_exited_child(const SessionContext& session, Pid parent) {
  const ProcessId id = session.id_of(parent);
  std::pair<Timestamp, ThreadId> last;
  for (const auto& [pid, process] : session.by_pid) {
    if (process->address_space.description().parent == id && process->process.has_exited())
      last = std::max(last, process->last_switch);
  }
  return last.second;
}

}  // namespace

WaitCollector::WaitCollector(SessionContext& session)
    : session_(session),
      source_(open_source()),
      own_stops_(session.own_stops, own_pid(), [this](const SwitchRecord& record) { enter(record); }) {
  publish();
}

std::unique_ptr<SwitchSource> WaitCollector::open_source() {
  try {
    tracer_ = session_.sources.switches(session_.processes, session_.starts_at_exec);
    if (const auto refusal = session_.sources.tracer_refusal())
      session_.events.add(warning("wakers_unknown", *refusal));
    return traced_switches(session_.processes, session_.sources, tracer_, session_.starts_at_exec);
  } catch (const Error& error) {
    session_.events.add(warning("waits_polled", error.what()));
    return polled_switches(session_.processes, session_.sources, session_.own_stops);
  }
}

void WaitCollector::remove(ProcessContext& process, Timestamp time) {
  source_->remove(process.process.pid());
  for (const auto& [tid, thread] : process.switched.all()) {
    normalizer_.ended(thread.id, time);
    stacks_.note({time, tid, SwitchRecord::Kind::Ended});
  }
}

Timestamp WaitCollector::collect(Timestamp until) {
  kinds_.forget_descriptors();
  for (const BlockedStacks::Copy& copy : stacks_.take()) add_observed(copy);
  const Timestamp now = gather();
  until = std::min(until, now);

  std::ranges::stable_sort(observed_, {}, &ObservedWait::time);
  auto next = observed_.begin();
  const auto enter_stacks_before = [&](Timestamp time) {
    for (; next != observed_.end() && next->time < time; ++next) enter(*next);
  };
  std::erase_if(records_, [&](const SwitchRecord& record) {
    if (record.time > until) return false;
    enter_stacks_before(record.time);
    own_stops_.add(record);
    return true;
  });
  enter_stacks_before(until);
  observed_.erase(observed_.begin(), next);

  own_stops_.settle(until);
  session_.own_stops.forget_before(own_stops_.oldest_or(until - kStopLogLife));
  normalizer_.flush(session_.events, until);
  read_again_for_python(now);
  stacks_.copy_due(now);
  locks_.read_if_due(now);
  publish();
  return until;
}

void WaitCollector::read_again_for_python(Timestamp now) {
  for (const auto& [pid, process] : session_.by_pid) {
    if (!std::exchange(process->has_new_python, false)) continue;
    for (const auto& [tid, thread] : process->switched.all()) stacks_.try_again(tid, now, false, {});
  }
}

void WaitCollector::finish(bool reads_all_threads) {
  bool has_living = false;
  for (const auto& [pid, process] : session_.by_pid) {
    has_living = has_living || !process->process.has_exited();
    if (reads_all_threads) read_all_threads(*process, kinds_, objects_, locks_);
  }
  if (has_living) locks_.read_all();
}

bool WaitCollector::needs_quick_polls(Timestamp now) const {
  if (session_.has_tracer && stacks_.is_short_of_time()) return false;
  return source_->needs_quick_polls() && now - switched_at_ < kIdleWithoutQuickPolls;
}

// The results wait for the next collect(), when the samples have reported any new code.
void WaitCollector::quick_poll() {
  stacks_.copy_due(gather());
}

void WaitCollector::note_reading(std::span<const Tid> active) {
  source_->note_active(active);
  if (lack_of_stacks_ && !stacks_.has_only_failed())
    session_.events.add(WarningWithdrawn{*std::exchange(lack_of_stacks_, std::nullopt)});
  if (has_checked_access_ || !stacks_.has_only_failed() || session_.has_tracer) return;
  has_checked_access_ = true;
  if (const auto refusal = suspension_refusal(session_.processes.any()))
    session_.events.add(lack_of_stacks_.emplace(warning("waits_lack_stacks", *refusal)));
}

Timestamp WaitCollector::gather() {
  const std::size_t known = records_.size();
  const Timestamp until = source_->gather(records_);
  if (records_.size() > known) switched_at_ = until;
  for (const SwitchRecord& record : std::span(records_).subspan(known)) stacks_.note(record);
  return until;
}

void WaitCollector::add(ProcessContext& process, const Record& record, const Record::Blocking& blocking) {
  auto stack = process.stacks.resolve(record.time, record.tid, blocking.stack, StackOrigin::Blocked);
  if (!stack) return;
  const Unwound& unwound = stack->unwound;
  const WaitKind kind = kinds_.at_switch(process.process, record.tid, blocking, stack->frames);
  const bool is_lacking =
      kind == WaitKind::Unknown || unwound.end == StackEnd::CopyTooShort || unwound.met_unknown_code;
  observed_.push_back({record.time,
                       record.pid,
                       record.tid,
                       {{}, kind, std::move(stack->frames), stack->end, false},
                       is_lacking ? std::optional(blocking.stack.registers) : std::nullopt});
  observed_.back().wait.gil_holder = stack->gil_holder;
  if (stack->awaited_gil) return name_gil(observed_.back(), *stack->awaited_gil);
  name_object(process, observed_.back(), blocking.system_call, blocking.stack.registers,
              &blocking.name_of_descriptor);
}

void WaitCollector::add_observed(const BlockedStacks::Copy& copy) {
  ProcessContext* process = session_.find(copy.pid);
  if (process == nullptr) return;
  const BlockedThread& thread = copy.thread;
  auto stack = process->stacks.resolve(thread.time, copy.tid, raw_stack_of(thread), StackOrigin::Blocked);
  if (!stack) return;
  const Unwound& unwound = stack->unwound;
  const WaitKind kind = kinds_.of_blocked(process->process, copy.tid, thread, stack->frames);
  const bool needs_more = copy.is_cut && unwound.end == StackEnd::CopyTooShort;
  observed_.push_back(
      {thread.time,
       copy.pid,
       copy.tid,
       {{}, kind, std::move(stack->frames), stack->end, true},
       needs_more || unwound.met_unknown_code ? std::optional(thread.registers) : std::nullopt,
       needs_more});
  observed_.back().wait.gil_holder = stack->gil_holder;
  if (stack->awaited_gil) return name_gil(observed_.back(), *stack->awaited_gil);
  name_object(*process, observed_.back(), thread.system_call, thread.registers, nullptr);
}

void WaitCollector::name_gil(ObservedWait& observed, Address gil) {
  observed.wait.object = session_.objects.identify(kGilAsLock);
  observed.wait.lock = {gil.value};
}

void WaitCollector::name_object(ProcessContext& process, ObservedWait& observed, std::optional<long> number,
                                const Registers& registers, const std::string* described) {
  if (!number) return;
  observed.wait.object = objects_.of_call(process, observed.tid, *number, registers, described);
  const std::optional<LockCall> lock = lock_call_of(*number, registers);
  observed.may_be_for_lock = lock.has_value();
  if (lock && lock->address != Address{}) observed.wait.lock = {lock->address.value};
}

void WaitCollector::enter(ObservedWait& observed) {
  ProcessContext* process = session_.find(observed.pid);
  if (process == nullptr) return;
  observed.wait.thread = id_of_thread(*process, observed.time, observed.tid);
  if (!normalizer_.seen(observed.time, std::move(observed.wait))) return;
  if (observed.may_be_for_lock) locks_.note_wait(observed.pid, observed.tid, observed.time);
  if (observed.retry_from)
    stacks_.try_again(observed.tid, observed.time, observed.needs_more, *observed.retry_from);
}

void WaitCollector::enter(const SwitchRecord& record) {
  using enum SwitchRecord::Kind;
  ProcessContext* process = session_.find(record.pid);
  if (process == nullptr) return;
  const Timestamp time = record.time;
  locks_.note_switch(record);
  if (record.kind == Ended) return end_thread(*process, record);
  if ((record.kind == Woken || record.kind == Lost) && !process->switched.all().contains(record.tid)) return;
  ProcessContext* creator = record.kind == Created ? session_.find(record.by_process) : nullptr;
  if (creator != nullptr) {
    process->threads.created(time, record.tid, creator->threads, record.by);
    process->switched.all().erase(record.tid);
  }

  SwitchedThreads::Thread& thread = switched_thread(*process, time, record.tid);
  if (session_.has_tracer) process->switched.note(record, thread);
  process->last_switch = {time, thread.id};
  switch (record.kind) {
    case Ran:
      return normalizer_.ran(thread.id, time);
    case Preempted:
      return normalizer_.preempted(thread.id, time);
    case Blocked:
      return normalizer_.blocked(thread.id, time);
    case Woken:
      return normalizer_.woken(thread.id, time, waker_of(record), record.is_signal);
    case Lost:
      return normalizer_.lost(thread.id, time);
    case Created:
      if (creator != nullptr) normalizer_.created(thread.id, time, id_of_thread(*creator, time, record.by));
      return;
    case Ended:
      return;
  }
}

void WaitCollector::end_thread(ProcessContext& process, const SwitchRecord& record) {
  const auto found = process.switched.all().find(record.tid);
  if (found == process.switched.all().end()) return;
  SwitchedThreads::Thread& thread = found->second;
  process.last_switch = {record.time, thread.id};
  if (session_.has_tracer) {
    process.switched.note(record, thread);
    session_.events.add(record.time, ThreadRead{thread.id, ThreadState::Ended, thread.used});
  }
  // The main thread's tid can survive an exec, so other sources report its end.
  if (record.tid.value != record.pid.value || session_.has_tracer) {
    process.threads.ended(record.time, record.tid);
  } else {
    normalizer_.lost(thread.id, record.time);
  }
  normalizer_.ended(thread.id, record.time);
  process.switched.all().erase(found);
}

Waker WaitCollector::waker_of(const SwitchRecord& record) {
  if (!record.by) return {Waker::Kind::Interrupt};
  if (ProcessContext* process = session_.find(record.by_process))
    return {Waker::Kind::Thread, id_of_thread(*process, record.time, record.by)};
  if (const ThreadId child =
          record.by_process == own_pid() ? last_exited_child(session_, record.pid) : ThreadId{})
    return {Waker::Kind::Thread, child};
  const auto name_of = [this](Pid pid) { return tracer_->name_of(pid); };
  return {Waker::Kind::ExternalProcess,
          {},
          session_.external_processes.identify(record.by_process, record.time, name_of)};
}

void WaitCollector::publish() {
  const Timestamp now = session_.sources.now();
  WaitTracing tracing = source_->tracing();
  if (tracing.thinned || stacks_.is_short_of_time()) thinned_until_ = now + kThinnedNoticeLife;
  tracing.thinned = now < thinned_until_;
  if (std::exchange(published_, tracing) != tracing) session_.events.add(now, WaitTracingChanged{tracing});
}

}  // namespace rsvp
