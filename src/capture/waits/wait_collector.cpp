#include "capture/waits/wait_collector.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "model/warn.h"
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

}  // namespace

WaitCollector::WaitCollector(ProcessContext& context)
    : context_(context),
      source_(open_source()),
      own_stops_(context.own_stops, own_pid(), [this](const SwitchRecord& record) { enter(record); }) {
  publish();
}

void WaitCollector::collect() {
  advance();
  if (stacks_.copy_due(context_.sources.now())) advance();
  failures_.quick_poll(context_.sources.now());
  if (source_->has_given_up()) {
    source_ = poll_because(
        "the target has come to have too many threads for the file descriptors that are left: raise ulimit "
        "-n");
  }
  publish();
}

bool WaitCollector::needs_quick_polls(Timestamp now) const {
  return source_->needs_quick_polls() && now - switched_at_ < kIdleWithoutQuickPolls;
}

// The results wait for the next collect(), when the samples have reported any new code.
void WaitCollector::quick_poll() {
  const Timestamp now = gather({});
  stacks_.copy_due(now);
  failures_.quick_poll(now);
}

void WaitCollector::note_reading(const CounterReader::Reading& reading, Timestamp now) {
  source_->note_active(reading.active);
  if (reading.resources) failures_.note_resources(*reading.resources, now);
  if (lack_of_stacks_ && !stacks_.has_only_failed())
    context_.events.add(WarningWithdrawn{*std::exchange(lack_of_stacks_, std::nullopt)});
  if (has_checked_access_ || !stacks_.has_only_failed() ||
      source_->tracing().source == WaitTracing::Source::Stacks)
    return;
  has_checked_access_ = true;
  if (const auto refusal = suspension_refusal(context_.process))
    context_.events.add(lack_of_stacks_.emplace(warning("waits_lack_stacks", *refusal)));
}

std::unique_ptr<SwitchSource> WaitCollector::open_source() {
  try {
    auto tracer = context_.sources.switches(context_.process, context_.starts_at_exec);
    if (const auto refusal = tracer->waker_refusal())
      context_.events.add(warning("wakers_unknown", *refusal));
    tracer_ = tracer.get();
    return traced_switches(context_.process, context_.sources, std::move(tracer), context_.starts_at_exec);
  } catch (const Error& error) {
    return poll_because(error.what());
  }
}

std::unique_ptr<SwitchSource> WaitCollector::poll_because(std::string_view cause) {
  context_.events.add(warning("waits_polled", cause));
  tracer_ = nullptr;
  return polled_switches(context_.process, context_.sources, context_.own_stops);
}

Timestamp WaitCollector::gather(const SwitchSource::HandleStack& handle_stack) {
  const std::size_t known = records_.size();
  const Timestamp until = source_->gather(records_, handle_stack);
  if (records_.size() > known) switched_at_ = until;
  for (const SwitchRecord& record : std::span(records_).subspan(known)) stacks_.note(record);
  return until;
}

void WaitCollector::advance() {
  kinds_.forget_descriptors();
  for (const BlockedStacks::Copy& copy : stacks_.take()) add_observed(copy);
  const Timestamp until = gather([this](const BlockingStack& stack) { add_observed(stack); });

  std::ranges::stable_sort(observed_, {}, &ObservedWait::time);
  auto next = observed_.begin();
  for (const SwitchRecord& record : records_) {
    for (; next != observed_.end() && next->time < record.time; ++next) enter(*next);
    own_stops_.add(record);
  }
  for (; next != observed_.end(); ++next) enter(*next);
  records_.clear();
  observed_.clear();
  own_stops_.settle(until);
  context_.own_stops.forget_before(own_stops_.oldest_or(until - kStopLogLife));
  normalizer_.flush(context_.events, until);

  // The suspending sampler learns no name of a thread that is soon gone.
  if (tracer_ == nullptr) return;
  for (const auto& [tid, name] : tracer_->take_new_names()) context_.threads.identify(until, tid, {}, name);
}

void WaitCollector::add_observed(const BlockingStack& at) {
  auto stack = context_.stacks.resolve(at.time, at.tid, at.stack, StackOrigin::Blocked);
  if (!stack) return;
  const Registers& registers = at.stack.registers;
  const Unwound& unwound = stack->unwound;
  const WaitKind kind = kinds_.at_switch(at.tid, registers, at.is_uninterruptible, stack->frames);
  const bool is_lacking =
      kind == WaitKind::Unknown || unwound.end == StackEnd::CopyTooShort || unwound.met_unknown_code;
  observed_.push_back({at.time,
                       at.tid,
                       {{}, kind, std::move(stack->frames), unwound.end, false},
                       is_lacking ? std::optional(registers) : std::nullopt});
}

void WaitCollector::add_observed(const BlockedStacks::Copy& copy) {
  const BlockedThread& thread = copy.thread;
  auto stack =
      context_.stacks.resolve(thread.time, copy.tid, {thread.registers, thread.stack}, StackOrigin::Blocked);
  if (!stack) return;
  const Unwound& unwound = stack->unwound;
  const WaitKind kind = kinds_.of_blocked(copy.tid, thread, stack->frames);
  const bool needs_more = copy.is_cut && unwound.end == StackEnd::CopyTooShort;
  observed_.push_back(
      {thread.time,
       copy.tid,
       {{}, kind, std::move(stack->frames), unwound.end, true},
       needs_more || unwound.met_unknown_code ? std::optional(thread.registers) : std::nullopt,
       needs_more});
}

void WaitCollector::enter(ObservedWait& observed) {
  if (const auto id = ids_.find(observed.tid); id != ids_.end()) observed.wait.thread = id->second;
  if (!normalizer_.seen(observed.time, std::move(observed.wait))) return;
  if (observed.retry_from) {
    stacks_.try_again(observed.tid, observed.time, observed.needs_more, *observed.retry_from);
  } else {
    stacks_.has_stack(observed.tid, observed.time);
  }
}

void WaitCollector::enter(const SwitchRecord& record) {
  using enum SwitchRecord::Kind;
  const Timestamp time = record.time;
  switch (record.kind) {
    case Ran:
      return normalizer_.ran(id_of(time, record.tid), time);
    case Preempted:
      return normalizer_.preempted(id_of(time, record.tid), time);
    case Blocked:
      return normalizer_.blocked(id_of(time, record.tid), time);
    case Woken:
      if (ids_.contains(record.tid)) normalizer_.woken(id_of(time, record.tid), time, waker_of(record));
      return;
    case Lost:
      if (ids_.contains(record.tid)) normalizer_.lost(id_of(time, record.tid), time);
      return;
    case Created:
      context_.threads.created(time, record.tid, record.by);
      failures_.note_new_thread();
      ids_.erase(record.tid);
      return normalizer_.created(id_of(time, record.tid), time, id_of(time, record.by));
    case Ended:
      return end_thread(record);
  }
}

void WaitCollector::end_thread(const SwitchRecord& record) {
  const auto id = ids_.extract(record.tid);
  if (!id) return;
  // The main thread's tid can survive an exec, so other sources report its end.
  if (record.tid.value == context_.process.pid().value) {
    normalizer_.lost(id.mapped(), record.time);
  } else {
    context_.threads.ended(record.time, record.tid);
  }
  normalizer_.ended(id.mapped(), record.time);
}

ThreadId WaitCollector::id_of(Timestamp time, Tid tid) {
  ThreadId& id = ids_[tid];
  if (!id) id = context_.threads.identify(time, tid);
  return id;
}

Waker WaitCollector::waker_of(const SwitchRecord& record) {
  if (!record.by) return {Waker::Kind::Interrupt};
  if (record.by_process == context_.process.pid())
    return {Waker::Kind::Thread, context_.threads.identify(record.time, record.by)};
  const auto name_of = [this](Pid pid) {
    return tracer_ != nullptr ? tracer_->name_of(pid) : ProcessName{"[unknown]"};
  };
  return {Waker::Kind::ExternalProcess,
          {},
          context_.session.external_processes.identify(record.by_process, record.time, name_of)};
}

void WaitCollector::publish() {
  const Timestamp now = context_.sources.now();
  WaitTracing tracing = source_->tracing();
  if (tracing.thinned || stacks_.is_short_of_time()) thinned_until_ = now + kThinnedNoticeLife;
  tracing.thinned = now < thinned_until_;
  if (std::exchange(published_, tracing) != tracing) context_.events.add(now, WaitTracingChanged{tracing});
}

}  // namespace rsvp
