#include "analysis/history/history.h"

#include <algorithm>
#include <cmath>

#include "analysis/history/pools.h"
#include "analysis/history/shrink.h"
#include "analysis/process/threads.h"
#include "analysis/waits/wait_purpose.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxWarnings = 100;
constexpr std::size_t kSeriesPage = decltype(CpuSamples::recent)::kPageSize;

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
  for (const FoldedSamples& samples : std::exchange(folded, {})) fold(samples, folded, rows);
}

}  // namespace

History::History(HistoryLimits limits, const FrameRules& frame_rules)
    : limits_(limits),
      stacks_(new_stack_table()),
      delays_(limits),
      shrink_at_rows_(limits.folded_stack_rows / 2),
      shrink_at_threads_(limits.ended_threads),
      shrink_at_processes_(limits.ended_processes + 2) {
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

// An event without a definition of its own must concern frames or transactions, or it does not compile.
template <class What>
void History::apply(const What& event) {
  delays_.add(event_time_, event);
}

template <>
void History::apply(const ProcessFound& event) {
  delays_.note_process(event_time_, event);
  processes_.add(event_time_, event, state_);
}

template <>
void History::apply(const OriginRead& event) {
  const auto& [since_1970, host, kernel, cpu, run] = event.origin;
  state_.origin = {since_1970 - (uncut_time_ - state_.start), printable(host), printable(kernel),
                   printable(cpu), run};
}

template <>
void History::apply(const IncidentFound& event) {
  Incident& incident = state_.incident.emplace(event.incident);
  incident.cause = printable(incident.cause);
  incident.sentence = printable(incident.sentence);
  // Of several crashes, the reports show the one that the recording is of.
  for (Failure& other : state_.other_failures) {
    const ProcessRecord* process = state_.find_process_of(other.thread);
    if (incident.kind == Incident::Kind::Crash && process != nullptr && process->end == incident.begin &&
        other.episode && state_.failure && state_.failure->episode)
      std::swap(other, *state_.failure);
  }
}

template <>
void History::apply(const CommandLineRead& event) {
  processes_.add(event, state_);
}

template <>
void History::apply(const ThreadEnded& event) {
  delays_.timelines().end(event.id, event_time_);
  if (Thread* thread = edit(event.id)) {
    processes_.note_ended(*thread);
    thread->state = ThreadState::Ended;
    thread->load = 0;
    thread->ran_in = thread->blocked_in = {};
  }
}

template <>
void History::apply(const ProcessExited& event) {
  for (const ThreadId thread : processes_.add(event_time_, event, state_)) apply(ThreadEnded{thread});
  delays_.note_exit(event.process);
  heap_.note_exit(event_time_, processes_.have_all_exited(), state_.heap);
  if (!processes_.have_all_exited()) return;
  state_.exit = state_.root().exit;
  delays_.note_last_exit(state_);
}

template <>
void History::apply(const TargetPaused& event) {
  pauses_.note(uncut_time_, event);
  state_.is_paused = event.is_paused;
}

template <>
void History::apply(const SamplingChanged& event) {
  const std::uint32_t before = std::exchange(state_.sampling, event.sampling).threads_on_ptrace;
  state_.sampling.threads_on_ptrace = std::max(before, event.sampling.threads_on_ptrace);
}

template <>
void History::apply(const ModuleFound& event) {
  Module& module = state_.modules.edit(event.id.value) = event.module;
  module.name = printable(module.name);
  state_.module_runtimes.edit(event.id.value) =
      module.kind == Module::Kind::Script ? Runtime::None : runtime_of_file(module.name);
  processes_.add(event, state_);
}

template <>
void History::apply(const FunctionFound& event) {
  Function& function = state_.functions.edit(event.id.value) = event.function;
  function.name = printable(function.name);
  function.full_name = printable(function.full_name);
  state_.function_classes.edit(event.id.value) = classify(function, state_[function.module]);
  if (const Runtime runtime = runtime_of_function(function.name); runtime != Runtime::None)
    state_.module_runtimes.edit(function.module.value) = runtime;
}

template <>
void History::apply(const FileFound& event) {
  state_.files.edit(event.id.value) = event.path;
}

template <>
void History::apply(const LocationFound& event) {
  state_.locations.edit(event.id.value) = {
      event.module, event.address, {{state_[event.module].unnamed_code}}, event.is_hidden};
  if (event.is_hidden) shown_.note_hidden_location();
}

template <>
void History::apply(const LocationNamed& event) {
  if (!event.frames.empty()) state_.locations.edit(event.id.value).frames = event.frames;
}

template <>
void History::apply(const DebugDataRead& event) {
  state_.modules.edit(event.module.value).awaits_debug_data = false;
}

template <>
void History::apply(const ThreadFound& event) {
  if (!state_.index_of(event.process)) return;
  state_.threads.push_back({.id = event.id,
                            .process = event.process,
                            .tid = event.tid,
                            .name = printable(event.name),
                            .created_during_run = event.created_during_run});
  if (!processes_.note_started(state_.threads.back())) apply(ThreadEnded{event.id});
}

template <>
void History::apply(const ThreadRenamed& event) {
  if (Thread* thread = edit(event.id)) thread->name = printable(event.name);
}

template <>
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

template <>
void History::apply(const ThreadSeenBlocked& event) {
  if (Thread* thread = edit(event.id)) {
    thread->blocked_in = event.stack.empty() ? StackId{} : intern(event.stack, event.end);
    thread->blocked_for = event.kind;
    thread->blocked_on = event.object;
  }
}

template <>
void History::apply(const Sample& event) {
  const StackId stack = intern(event.stack, event.end);
  // Two samplers can deliver a few microseconds out of order, and queries search by time.
  const Timestamp time =
      state_.cpu.recent.empty() ? event_time_ : std::max(event_time_, state_.cpu.recent.back().time);
  const StackId in_kernel =
      event.kernel_stack.empty() ? StackId{} : stacks_.intern(stack, event.kernel_stack);
  const StoredSample::Weight weight = std::clamp<Duration>(event.weight, {}, StoredSample::Weight::max());
  state_.cpu.recent.push_back({time, event.thread, stack, weight, in_kernel});
  state_.cpu.total += {1, event.weight};

  if (Thread* thread = edit(event.thread)) {
    thread->sampled_time += event.weight;
    if (thread->state != ThreadState::Ended) thread->ran_in = stack;
  }
  const std::size_t count = state_.cpu.recent.size();
  if (count >= limits_.samples + kSeriesPage ||
      (count >= limits_.old_samples + kSeriesPage &&
       time - state_.cpu.recent[kSeriesPage - 1].time > limits_.span))
    retire_oldest_samples();
}

template <>
void History::apply(const StackCounted& event) {
  if (event.amount == 0) return;
  Series<StoredCount>& series = state_.counts.at(static_cast<std::size_t>(event.measure));
  const Timestamp time =
      series.recent.empty() ? event_time_ : std::max(event_time_, series.recent.back().time);
  // A thread that ended long ago may have been forgotten.
  const ThreadId thread = state_.index_of(event.thread) ? event.thread : ThreadId{};
  series.recent.push_back({time, thread, intern(event.stack, event.end), event.amount});
  if (series.recent.size() >= std::min(limits_.counts, limits_.samples) + kSeriesPage)
    retire_oldest(series, event.measure);
}

template <>
void History::apply(const HeapWatchChanged& event) {
  HeapTracker::add(event_time_, event, state_.heap);
}

template <>
void History::apply(const BlockAllocated& event) {
  heap_.add({.time = event_time_,
             .id = event.id,
             .size = event.size,
             .bytes = event.bytes,
             .thread = state_.index_of(event.thread) ? event.thread : ThreadId{},
             .stack = intern(event.stack, event.end),
             .is_followed = event.is_followed,
             .is_new = event.is_new},
            state_.heap);
}

template <>
void History::apply(const BlockFreed& event) {
  heap_.add(event_time_, event, state_.heap);
}

template <>
void History::apply(const SamplesLost& event) {
  state_.cpu.losses.at(static_cast<std::size_t>(event.reason)) += event.count;
}

template <>
void History::apply(const ResourcesRead& event) {
  processes_.add(event_time_, event, state_);
  if (!state_.has_several_processes()) add_totals(event.resources);
}

template <>
void History::apply(const TotalsRead& event) {
  add_totals(event.resources);
}

template <>
void History::apply(const Warning& event) {
  if (state_.warnings.size() < kMaxWarnings && std::ranges::count(state_.warnings, event) == 0)
    state_.warnings.push_back(event);
}

template <>
void History::apply(const WarningWithdrawn& event) {
  std::erase(state_.warnings, event.warning);
}

template <>
void History::apply(const WaitTracingChanged& event) {
  state_.waits.tracing = event.tracing;
  state_.waits.was_ever_thinned = state_.waits.was_ever_thinned || event.tracing.thinned;
}

template <>
void History::apply(const ExternalProcessFound& event) {
  ExternalProcessFound& external = state_.waits.external_processes.edit(event.id.value) = event;
  external.name = printable(external.name);
}

template <>
void History::apply(const ThreadsSwitched& event) {
  for (Switch change : event.switches) {
    if (pauses_.is_in_pause(change.time) && change.waker.kind == Waker::Kind::ExternalProcess)
      change.waker = {};
    change.time = pauses_.cut(change.time);
    delays_.timelines().add(change);
  }
}

template <>
void History::apply(const WaitSeen& event) {
  const StackId stack =
      event.stack.empty() ? StackId{} : intern(up_to_blocking_call(state_, event.stack), event.end);
  delays_.timelines().describe_wait(event.thread, event_time_, event.kind, stack, event.object, event.lock,
                                    event.gil_holder);
  if (Thread* thread = stack ? edit(event.thread) : nullptr) {
    thread->blocked_in = stack;
    thread->blocked_for = event.kind;
    thread->blocked_on = event.object;
  }
}

template <>
void History::apply(const ObjectFound& event) {
  state_.objects.edit(event.id.value) = printable(event.name);
}

template <>
void History::apply(const SocketsUsed& event) {
  for (SocketUse use : event.uses) {
    const Timestamp time = pauses_.cut(use.time);
    if (use.queued) use.queued = time - pauses_.cut(use.time - *use.queued);
    use.time = time;
    delays_.add(use);
  }
}

template <>
void History::apply(const LockWaitsRead& event) {
  delays_.add(event, state_);
}

template <>
void History::apply(const ThreadFailed& event) {
  constexpr std::size_t kOtherFailures = 16;
  // Without its thread, nothing tells whose failure it is.
  const ProcessRecord* process = state_.find_process_of(event.thread);
  if (state_.has_several_processes() && process == nullptr) return;
  Failure failure{event.thread, event.stack.empty() ? StackId{} : intern(event.stack, event.end),
                  event.inferred};
  std::vector<Failure>& others = state_.other_failures;
  if (others.size() == kOtherFailures) others.erase(others.begin());
  // The root's matters more than any later one.
  if (state_.has_several_processes() && process->id != kRootProcess && state_.failure &&
      state_.failed_process().id == kRootProcess)
    return others.push_back(std::move(failure));
  if (state_.failure) others.push_back(std::move(*state_.failure));
  state_.failure = std::move(failure);
  delays_.note_failure(event_time_);
}

template <>
void History::apply(const CaughtUp& event) {
  for (const Warning& warning : delays_.catch_up(event_time_, event.is_last, state_, stacks_, shown_))
    apply(warning);
  heap_.catch_up(event_time_, state_.heap);
}

void History::add(const Event& event) {
  if (!std::exchange(started_, true)) state_.start = event.time;
  uncut_time_ = event.time;
  event_time_ = pauses_.cut(event.time);
  // Names go on arriving after the target has gone, but its time is over.
  if (!state_.exit) state_.now = std::max(state_.now, event_time_);
  std::visit([this](const auto& what) { apply(what); }, event.what);
  shrink_if_due();
  shown_.update(stacks_.rows(), state_);
}

void History::add(const Events& events) {
  for (const Event& event : events) add(event);
}

void History::set_frame_target(std::optional<Duration> target) {
  state_.frames.rules.target = target;
  delays_.set_frame_target(target);
}

Snapshot History::snapshot() const {
  Snapshot snapshot = state_;
  snapshot.stacks = shown_.rows(stacks_.rows());
  if (shown_.differs()) snapshot.other_stacks = stacks_.rows();
  snapshot.detail = std::make_shared<const RunDetail>(delays_.detail());
  return snapshot;
}

Snapshot History::detailed_snapshot() const {
  Snapshot detailed = snapshot();
  RunDetail detail = *detailed.detail;
  detail.open_transactions = delays_.open_actions(state_);
  detailed.detail = std::make_shared<const RunDetail>(std::move(detail));
  return detailed;
}

StackId History::intern(std::span<const LocationId> stack, StackEnd end) {
  if (end != StackEnd::Entry && !stack.empty() && state_.end_of_stacks_at(stack.front()) != end)
    state_.stack_ends.edit(stack.front().value) = end;
  return stacks_.intern(end == StackEnd::Entry ? StackId{} : stacks_.intern({}, kIncompleteLocation), stack);
}

Thread* History::edit(ThreadId id) {
  const auto index = state_.index_of(id);
  return index ? &state_.threads.edit(*index) : nullptr;
}

void History::add_totals(const Resources& read) {
  const auto resources = pauses_.cut(uncut_time_, read);
  if (!resources) return;
  Totals& totals = state_.totals;
  totals.readings.push_back({event_time_, *resources});
  if (!totals.first_reading) totals.first_reading = totals.readings.back();
  totals.peak_resident_bytes = std::max(totals.peak_resident_bytes, read.resident_bytes);
  if (totals.readings.size() >= limits_.readings + decltype(totals.readings)::kPageSize)
    totals.readings.drop_first_page();
}

template <class Row>
void History::retire_oldest(Series<Row>& series, Mode mode) {
  for (std::size_t i = 0; limits_.fold_old_samples && i < kSeriesPage; ++i) {
    const Row& old = series.recent[i];
    fold({old.thread, old.stack, old.tally(), kernel_stack_of(old)}, series.folded,
         folded_rows_.at(static_cast<std::size_t>(mode)));
  }
  series.recent.drop_first_page();
}

void History::retire_oldest_samples() {
  state_.timed_since = std::max(state_.timed_since, state_.cpu.recent[kSeriesPage - 1].time);
  retire_oldest(state_.cpu, Mode::Cpu);
}

// Shrinking costs as much as is kept, so it waits until a third as much again has been added.
void History::shrink_if_due() {
  if (stacks_.rows().size() < shrink_at_rows_ && state_.threads.size() < shrink_at_threads_ &&
      state_.processes.size() < shrink_at_processes_)
    return;
  if (stacks_.rows().size() > limits_.stack_rows) {
    delays_.drop_old_segments();
    heap_.retire_half(state_.heap);
    for (const std::size_t kept = state_.cpu.recent.size() / 2;
         state_.cpu.recent.size() >= kept + kSeriesPage;)
      retire_oldest_samples();
    for (const Measure& measure : kMeasures) {
      Series<StoredCount>& series = state_.counts.at(static_cast<std::size_t>(measure.mode));
      for (const std::size_t kept = series.recent.size() / 2; series.recent.size() >= kept + kSeriesPage;)
        retire_oldest(series, measure.mode);
    }
  }
  state_.stacks = std::exchange(stacks_, {}).rows();
  const std::unordered_set<ThreadId> in_use = delays_.threads_in_use(state_);
  pool_ended_processes(state_, in_use, limits_.ended_processes);
  forget_ended_threads(state_, in_use, limits_.ended_threads);
  stacks_ = rebuild_stacks(state_, limits_.folded_stack_rows,
                           [this](const StackMove& move) { delays_.move_stacks(state_, move); });
  state_.stacks = {};
  shown_.start_over();
  delays_.note_shrunk(state_);

  folded_rows_ = {};
  fold_again(state_.cpu.folded, folded_rows_.at(static_cast<std::size_t>(Mode::Cpu)));
  for (std::size_t mode = 0; mode < kMeasures.size(); ++mode)
    fold_again(state_.counts.at(mode).folded, folded_rows_.at(mode));
  heap_.fold_again(state_.heap);
  shrink_at_rows_ = std::max(limits_.folded_stack_rows / 2, stacks_.rows().size() * 4 / 3 + 1);
  shrink_at_threads_ = state_.threads.size() * 3 / 2 + limits_.ended_threads;
  shrink_at_processes_ = state_.processes.size() * 3 / 2 + limits_.ended_processes + 1;
}

}  // namespace rsvp
