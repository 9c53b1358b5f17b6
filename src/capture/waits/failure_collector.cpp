#include "capture/waits/failure_collector.h"

#include <algorithm>
#include <map>

#include "model/warn.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// A page fault or sample counts as the place of death only if it came at most this long before.
constexpr Duration kLongestWayToDeath = std::chrono::milliseconds(10);
constexpr std::uint64_t kBurstOfFaults = 300;
constexpr Duration kLongestFaultPause = std::chrono::minutes(2);

// The path into abort() runs once. Code that has faulted before is only touching fresh memory.
void drop_routine_faults(std::vector<TrappedStack>& faults) {
  std::map<std::uint64_t, int> counts;
  for (const TrappedStack& fault : faults) ++counts[fault.registers[kInstructionPointer]];
  std::erase_if(faults,
                [&](const TrappedStack& fault) { return counts[fault.registers[kInstructionPointer]] > 1; });
}

}  // namespace

bool FaultPauses::update(std::uint64_t faults, Timestamp now) {
  const bool was_paused = is_paused();
  if (faults < kBurstOfFaults) {
    if (was_paused && now >= *until_) until_.reset();
  } else if (!was_paused) {
    until_ = now + std::exchange(next_length_, std::min(4 * next_length_, kLongestFaultPause));
  }
  return is_paused() != was_paused;
}

void FailureCollector::trap_page_faults(bool start_at_exec) {
  trap_ = context_.sources.failures(process_, start_at_exec);
  pauses_ = {};
  fault_count_.reset();
}

void FailureCollector::note_signal(const Record& record, const Record::Signalled& signalled) {
  constexpr std::size_t kSignalsKept = 8;
  // After an overflow, the stack pointer is in the guard page.
  const RawStack& stack = signalled.stack;
  const StackPiece piece = stack.bytes.empty() && !stack.further.empty()
                               ? stack.further.front()
                               : StackPiece{{stack.registers[kStackPointer]}, stack.bytes};
  std::vector<std::byte> bytes(piece.begin - Address{stack.registers[kStackPointer]});
  bytes.insert(bytes.end(), piece.bytes.begin(), piece.bytes.end());
  signals_.insert(signals_.begin(), {record.time, record.tid, signalled.signal, signalled.is_handled,
                                     stack.registers, std::move(bytes)});
  if (stack.script != nullptr)
    context_.stacks.python().read_names(record.tid, signals_.front().script = *stack.script);
  signals_.resize(std::min(signals_.size(), kSignalsKept));
}

void FailureCollector::note_resources(const Resources& resources, Timestamp now) {
  if (context_.session.has_tracer) return;
  if (!is_alive_and_not_dumping(process_)) return;
  healthy_at_ = now;
  has_one_thread_ = resources.threads == 1;
  if (!trap_) return;
  const std::uint64_t count = resources.minor_faults + resources.page_ins;
  const std::uint64_t before = std::exchange(fault_count_, count).value_or(count);
  if (pauses_.update(count - std::min(count, before), now)) trap_->set_enabled(!pauses_.is_paused());
}

void FailureCollector::quick_poll(Timestamp now) {
  if (!trap_ || pauses_.is_paused() || !fault_count_) return;
  const auto count = trap_->count_page_faults();
  if (count && *count >= *fault_count_ + kBurstOfFaults && is_alive_and_not_dumping(process_) &&
      pauses_.update(*count - *fault_count_, now))
    trap_->set_enabled(false);
}

void FailureCollector::note_exit(const ExitStatus& exit, const Event& last_sample) {
  if (exit.code) return;
  std::optional<Failure> failure;
  if (context_.session.has_tracer) {
    failure = from_signals(exit);
  } else if (exit.signal && is_failure_signal(*exit.signal)) {
    const bool is_abort = is_abort_signal(*exit.signal);
    if (trap_ && !pauses_.is_paused() && (is_abort || comes_of_a_page_fault(*exit.signal)))
      failure = from_page_faults(is_abort, last_sample);
    if (!failure) failure = from_last_sample(last_sample);
    if (!failure)
      context_.events.add(system_abilities().has_perf_events
                              ? warning("failure_needs_root", advice_on_rights(own_rights(), ": "))
                              : warning("failure_unavailable"));
  }
  if (failure) context_.events.add(failure->time, std::move(failure->where));
}

FailureCollector::Failure FailureCollector::failure_at(const TrappedStack& trapped, bool inferred) {
  const ThreadId thread = context_.threads.identify(trapped.time, trapped.tid);
  auto stack = context_.stacks.resolve(
      trapped.time, trapped.tid,
      {.registers = trapped.registers, .bytes = trapped.bytes, .script = &trapped.script},
      StackOrigin::Failed);
  if (!stack) return {trapped.time, {thread, {}, StackEnd::NoUnwindData, inferred}};
  return {trapped.time, {thread, std::move(stack->frames), stack->end, inferred}};
}

std::optional<FailureCollector::Failure> FailureCollector::from_signals(const ExitStatus& exit) {
  const std::vector<TrappedStack>& deliveries = signals_;
  const auto fatal = std::ranges::find_if(deliveries, [&](const TrappedStack& delivery) {
    return !delivery.is_handled && delivery.signal == exit.signal.value_or(delivery.signal);
  });
  if (fatal == deliveries.end()) return std::nullopt;

  // If it died inside the handler of an earlier signal, then that one is the cause.
  Failure failure = failure_at(*fatal, false);
  for (const TrappedStack& earlier : std::span(std::next(fatal), deliveries.end())) {
    if (earlier.tid != fatal->tid) continue;
    Failure cause = failure_at(earlier, false);
    const std::vector<LocationId>& stack = failure.where.stack;
    if (stack.empty() || cause.where.stack.empty() ||
        std::find(stack.begin(), stack.end() - 1, cause.where.stack.back()) == stack.end() - 1)
      break;
    failure = std::move(cause);
  }
  return failure;
}

std::optional<FailureCollector::Failure> FailureCollector::from_page_faults(bool is_abort,
                                                                            const Event& last_sample) {
  std::vector<TrappedStack> faults = trap_->read();
  if (is_abort) drop_routine_faults(faults);
  if (faults.empty() || faults[0].may_precede_a_loss || faults[0].time < healthy_at_ - kLongestWayToDeath)
    return std::nullopt;
  Failure failure = failure_at(faults[0], true);
  // A fault on a new page of the stack has no bytes to copy.
  for (const TrappedStack& earlier : faults) {
    if (failure.where.stack.size() > 1 || faults[0].time - earlier.time > std::chrono::milliseconds(1)) break;
    if (earlier.tid == faults[0].tid && !earlier.bytes.empty()) failure = failure_at(earlier, true);
  }
  const bool lived_on = std::get<Sample>(last_sample.what).thread == failure.where.thread &&
                        last_sample.time > failure.time + kLongestWayToDeath;
  return lived_on ? std::nullopt : std::optional(std::move(failure));
}

// Only for a single thread: with more, the last sample could be that of an unrelated busy one.
std::optional<FailureCollector::Failure> FailureCollector::from_last_sample(const Event& last_sample) const {
  const auto& sample = std::get<Sample>(last_sample.what);
  if (!sample.thread || !has_one_thread_ || last_sample.time < healthy_at_ - kLongestWayToDeath)
    return std::nullopt;
  return Failure{last_sample.time, {sample.thread, sample.stack, sample.end, true}};
}

}  // namespace rsvp
