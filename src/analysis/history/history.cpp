#include "analysis/history/history.h"

#include <algorithm>
#include <cmath>

#include "analysis/history/shrink.h"
#include "analysis/process/threads.h"
#include "analysis/waits/wait_purpose.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxWarnings = 100;

// The kernel updates a running thread's CPU time once a tick, so single readings are off by some percent.
constexpr double kLoadSmoothingSeconds = 0.12;

double smoothed(double average, double value, Duration interval, double time_constant) {
  return value + (average - value) * std::exp(-to_seconds(interval) / time_constant);
}

void fold(const FoldedSamples& samples, PagedVector<FoldedSamples>& into, FlatIndex<std::uint32_t>& rows) {
  const StackId whole = samples.in_kernel ? samples.in_kernel : samples.stack;
  const std::uint32_t row = rows.find_or_insert(pair_key(samples.thread.value, whole.value), [&] {
    into.push_back({samples.thread, samples.stack, {}, samples.in_kernel});
    return static_cast<std::uint32_t>(into.size() - 1);
  });
  into.edit(row).tally += samples.tally;
}

void fold_again(PagedVector<FoldedSamples>& folded, FlatIndex<std::uint32_t>& rows) {
  rows = {};
  for (const FoldedSamples& samples : std::exchange(folded, {})) fold(samples, folded, rows);
}

}  // namespace

History::History(HistoryLimits limits, const FrameRules& frame_rules)
    : limits_(limits),
      stacks_(new_stack_table()),
      delays_(limits.switches, limits.waits, limits.fold_old_samples),
      shrink_at_rows_(limits.folded_stack_rows / 2),
      shrink_at_threads_(limits.ended_threads) {
  state_.functions.edit(kIncompleteFunction.value) = {.name = "[incomplete]", .full_name = "[incomplete]"};
  state_.functions.edit(kTrimmedFunction.value) = {.name = "[trimmed]", .full_name = "[trimmed]"};
  state_.functions.edit(kNoStackFunction.value) = {.name = "[no stack]", .full_name = "[no stack]"};
  state_.functions.edit(kRunnableFunction.value) = {.name = "[runnable]", .full_name = "[runnable]"};
  state_.locations.edit(kNoStackLocation.value).frames = {{kNoStackFunction}};
  state_.locations.edit(kRunnableLocation.value).frames = {{kRunnableFunction}};
  state_.locations.edit(kIncompleteLocation.value).frames = {{kIncompleteFunction}};
  state_.locations.edit(kTrimmedLocation.value).frames = {{kTrimmedFunction}};
  state_.function_classes.edit(kRunnableFunction.value) = {};
  state_.frames.rules = frame_rules;
}

void History::add(const Event& event) {
  if (!std::exchange(started_, true)) state_.start = event.time;
  uncut_time_ = event.time;
  event_time_ = pauses_.cut(event.time);
  // Names go on arriving after the target has gone, but its time is over.
  if (!state_.exit) state_.now = std::max(state_.now, event_time_);
  std::visit([this](const auto& what) { apply(what); }, event.what);
  shrink_if_due();
}

void History::add(const Events& events) {
  for (const Event& event : events) add(event);
}

Snapshot History::snapshot() const {
  Snapshot snapshot = state_;
  snapshot.stacks = stacks_.rows();
  return snapshot;
}

void History::apply(const ProcessFound& event) {
  if (event.id.value == state_.processes.size()) ++living_processes_;
  state_.processes.edit(event.id.value).target = event.target;
}

void History::apply(const ProcessExited& event) {
  state_.processes.edit(event.process.value).exit = event.status;
  if (--living_processes_ == 0) state_.exit = state_.root().exit;
  for (const ThreadId thread : std::exchange(living_threads_[event.process], {})) apply(ThreadEnded{thread});
  living_threads_.erase(event.process);
}

void History::apply(const TargetPaused& event) {
  pauses_.note(uncut_time_, event);
  state_.is_paused = event.is_paused;
}

void History::apply(const SamplingChanged& event) {
  state_.sampling = event.sampling;
  state_.most_threads_on_ptrace = std::max(state_.most_threads_on_ptrace, event.sampling.threads_on_ptrace);
}

void History::apply(const ModuleFound& event) {
  Module& module = state_.modules.edit(event.id.value) = event.module;
  module.name = printable(module.name);
}

void History::apply(const FunctionFound& event) {
  Function& function = state_.functions.edit(event.id.value) = event.function;
  function.name = printable(function.name);
  function.full_name = printable(function.full_name);
  state_.function_classes.edit(event.id.value) = classify(function, state_[function.module]);
}

void History::apply(const FileFound& event) {
  state_.files.edit(event.id.value) = event.path;
}

void History::apply(const LocationFound& event) {
  state_.locations.edit(event.id.value) = {
      event.module, event.address, {{state_[event.module].unnamed_code}}};
}

void History::apply(const LocationNamed& event) {
  if (!event.frames.empty()) state_.locations.edit(event.id.value).frames = event.frames;
}

void History::apply(const DebugDataRead& event) {
  state_.modules.edit(event.module.value).awaits_debug_data = false;
}

void History::apply(const ThreadFound& event) {
  living_threads_[event.process].insert(event.id);
  state_.threads.push_back({.id = event.id,
                            .process = event.process,
                            .tid = event.tid,
                            .name = printable(event.name),
                            .born_during_run = event.born_during_run});
}

void History::apply(const ThreadRenamed& event) {
  if (Thread* thread = edit(event.id)) thread->name = printable(event.name);
}

void History::apply(const ThreadRead& event) {
  Thread* thread = edit(event.id);
  if (thread == nullptr) return;
  thread->state = event.state;
  thread->cpu_time += event.cpu_time;
  if (event.interval <= Duration{} || pauses_.is_in_pause(uncut_time_)) return;
  const double load = to_seconds(event.cpu_time) / to_seconds(event.interval);
  thread->load =
      load == 0 ? 0 : std::min(1.0, smoothed(thread->load, load, event.interval, kLoadSmoothingSeconds));
  thread->recent_load =
      smoothed(recent_load(*thread, event_time_ - event.interval), load, event.interval, kRecentLoadSeconds);
  thread->read_at = event_time_;
}

void History::apply(const ThreadSeenBlocked& event) {
  if (Thread* thread = edit(event.id)) thread->blocked_in = stacks_.intern({}, event.stack);
}

void History::apply(const ThreadEnded& event) {
  delays_.timelines().end(event.id, event_time_);
  if (Thread* thread = edit(event.id)) {
    living_threads_[thread->process].erase(event.id);
    thread->state = ThreadState::Ended;
    thread->load = 0;
    thread->ran_in = thread->blocked_in = {};
  }
}

void History::apply(const Sample& event) {
  const StackId stack = intern(event.stack, event.end);
  // Two samplers can deliver a few microseconds out of order, and queries search by time.
  const Timestamp time =
      state_.samples.empty() ? event_time_ : std::max(event_time_, state_.samples.back().time);
  const StackId in_kernel =
      event.kernel_stack.empty() ? StackId{} : stacks_.intern(stack, event.kernel_stack);
  const StoredSample::Weight weight = std::clamp<Duration>(event.weight, {}, StoredSample::Weight::max());
  state_.samples.push_back({time, event.thread, stack, weight, in_kernel});
  state_.sampled += {1, event.weight};
  ++state_.stack_ends.at(static_cast<std::size_t>(event.end));

  if (Thread* thread = edit(event.thread); thread != nullptr && thread->state != ThreadState::Ended) {
    thread->ran_in = stack;
  }
  constexpr std::size_t kPage = decltype(state_.samples)::kPageSize;
  const std::size_t count = state_.samples.size();
  if (count >= limits_.samples + kPage ||
      (count >= limits_.old_samples + kPage && time - state_.samples[kPage - 1].time > limits_.span))
    retire_oldest_samples();
}

void History::apply(const PagesFaulted& event) {
  if (event.faults == 0) return;
  const Timestamp time =
      state_.faults.empty() ? event_time_ : std::max(event_time_, state_.faults.back().time);
  // A thread that ended long ago may have been forgotten.
  const ThreadId thread = state_.index_of(event.thread) ? event.thread : ThreadId{};
  state_.faults.push_back({time, thread, intern(event.stack, event.end), event.faults});
  if (state_.faults.size() >=
      std::min(limits_.fault_samples, limits_.samples) + decltype(state_.faults)::kPageSize)
    retire_oldest_faults();
}

void History::apply(const SamplesLost& event) {
  state_.losses.at(static_cast<std::size_t>(event.reason)) += event.count;
}

void History::apply(const ResourcesRead& event) {
  const auto resources = pauses_.cut(uncut_time_, event.resources);
  if (!resources) return;
  ProcessRecord& process = state_.processes.edit(event.process.value);
  process.readings.push_back({event_time_, *resources});
  if (!process.first_reading) process.first_reading = process.readings.back();
  process.peak_resident_bytes = std::max(process.peak_resident_bytes, event.resources.resident_bytes);
  if (process.readings.size() >= limits_.readings + decltype(process.readings)::kPageSize) {
    process.readings.drop_first_page();
  }
}

void History::apply(const Warning& event) {
  if (state_.warnings.size() < kMaxWarnings && std::ranges::count(state_.warnings, event) == 0)
    state_.warnings.push_back(event);
}

void History::apply(const WarningWithdrawn& event) {
  std::erase(state_.warnings, event.warning);
}

void History::apply(const WaitTracingChanged& event) {
  state_.wait_tracing = event.tracing;
  state_.was_ever_thinned = state_.was_ever_thinned || event.tracing.thinned;
}

void History::apply(const ExternalProcessFound& event) {
  ExternalProcessFound& external = state_.external_processes.edit(event.id.value) = event;
  external.name = printable(external.name);
}

void History::apply(const ThreadsSwitched& event) {
  for (Switch change : event.switches) {
    if (pauses_.is_in_pause(change.time) && change.waker.kind == Waker::Kind::ExternalProcess)
      change.waker = {};
    change.time = pauses_.cut(change.time);
    delays_.timelines().add(change);
  }
}

void History::apply(const WaitSeen& event) {
  const StackId stack =
      event.stack.empty() ? StackId{} : intern(up_to_blocking_call(state_, event.stack), event.end);
  delays_.timelines().describe_wait(event.thread, event_time_, event.kind, stack);
}

void History::apply(const ThreadFailed& event) {
  state_.failure = {event.thread, event.stack.empty() ? StackId{} : intern(event.stack, event.end),
                    event.inferred};
  delays_.note_failure(event_time_);
}

void History::apply(const CaughtUp& event) {
  for (const Warning& warning : delays_.catch_up(event_time_, event.is_last, state_, stacks_)) apply(warning);
}

StackId History::intern(std::span<const LocationId> stack, StackEnd end) {
  return stacks_.intern(end == StackEnd::Entry ? StackId{} : stacks_.intern({}, kIncompleteLocation), stack);
}

Thread* History::edit(ThreadId id) {
  const auto index = state_.index_of(id);
  return index ? &state_.threads.edit(*index) : nullptr;
}

void History::retire_oldest_samples() {
  if (limits_.fold_old_samples) {
    for (std::size_t i = 0; i < decltype(state_.samples)::kPageSize; ++i) {
      const StoredSample& sample = state_.samples[i];
      fold({sample.thread, sample.stack, {1, sample.weight}, sample.in_kernel}, state_.folded, folded_index_);
    }
  }
  state_.timed_since =
      std::max(state_.timed_since, state_.samples[decltype(state_.samples)::kPageSize - 1].time);
  state_.samples.drop_first_page();
}

void History::retire_oldest_faults() {
  for (std::size_t i = 0; limits_.fold_old_samples && i < decltype(state_.faults)::kPageSize; ++i) {
    const StoredFaults& old = state_.faults[i];
    fold({old.thread, old.stack, tally_of_faults(old.faults)}, state_.folded_faults, folded_fault_index_);
  }
  state_.faults.drop_first_page();
}

// Shrinking costs as much as is kept, so it waits until a third as much again has been added.
void History::shrink_if_due() {
  if (stacks_.rows().size() < shrink_at_rows_ && state_.threads.size() < shrink_at_threads_) return;
  const bool has_too_many_rows = stacks_.rows().size() > limits_.stack_rows;
  for (const std::size_t kept = state_.samples.size() / 2;
       has_too_many_rows && state_.samples.size() >= kept + decltype(state_.samples)::kPageSize;)
    retire_oldest_samples();
  for (const std::size_t kept = state_.faults.size() / 2;
       has_too_many_rows && state_.faults.size() >= kept + decltype(state_.faults)::kPageSize;)
    retire_oldest_faults();
  state_.stacks = std::exchange(stacks_, {}).rows();
  forget_ended_threads(state_, delays_.threads_in_use(state_), limits_.ended_threads);
  stacks_ = rebuild_stacks(state_, limits_.folded_stack_rows,
                           [this](const StackMove& move) { delays_.move_stacks(state_, move); });
  state_.stacks = {};
  delays_.note_shrunk(state_);

  fold_again(state_.folded, folded_index_);
  fold_again(state_.folded_faults, folded_fault_index_);
  shrink_at_rows_ = std::max(limits_.folded_stack_rows / 2, stacks_.rows().size() * 4 / 3 + 1);
  shrink_at_threads_ = state_.threads.size() * 3 / 2 + limits_.ended_threads;
}

}  // namespace rsvp
