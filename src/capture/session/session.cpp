#include "capture/session/session.h"

#include <algorithm>

#include "model/warn.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// Short, because only a collection lengthens a deep stack's copy or starts the reads of its outer frames.
constexpr Duration kCollectInterval = std::chrono::milliseconds(34);
// A launched program may be over in moments, taking its mappings with it, so the first rounds come sooner.
constexpr Duration kFirstCollectInterval = std::chrono::milliseconds(2);
// Short enough for a wait of 10 ms to be caught.
constexpr Duration kQuickPollInterval = std::chrono::microseconds(8'600);
constexpr std::size_t kEventsWorthSending = 2000;
constexpr std::size_t kEventsOfABusyRound = 500;

// The kernel walks all threads of a process for each of its counters, so many threads are read less often.
constexpr Duration kReadingIntervalPerThread = std::chrono::microseconds(60);
constexpr Duration kLongestReadingInterval = std::chrono::milliseconds(500);

// The kernel reports lost records with the next one that it can write.
constexpr Duration kLossReportDelay = std::chrono::milliseconds(150);

constexpr Duration kCalmAfterFork = std::chrono::seconds(30);

// A process's last records come a moment after its exit shows.
constexpr Duration kLastRecordsDelay = std::chrono::milliseconds(1);

}  // namespace

Session::Session(Sources& sources, Namer& namer, const Process& root, CaptureOptions options, EventSink sink)
    : options_(std::move(options)),
      namer_(namer),
      sink_(std::move(sink)),
      context_(sources, namer, options_.follows_children, options_.is_light),
      table_(context_, root, options_) {
  if (const auto refusal = sources.tracer_refusal(); refusal && system_abilities().has_perf_events) {
    context_.events.add(warning("system_calls_uncounted", *refusal));
    if (own_rights() == Rights::Root) context_.events.add(warning("bpf_unavailable", *refusal));
  }
  try {
    if (options_.watches_heap) table_.watch_heap();
  } catch (const Error& refusal) {
    throw HeapRefused(refusal.what());
  }
  send();
}

void Session::place_probes() {
  table_.all().front().calls()->place_probes();
  table_.cover_heaps(true);
}

// Rounds of collection come about 30 times a second. Every third also reads the counters, and tells the
// history how far all events have come. Counters, exits and listings are read before the drain and used after
// it, so that all records that explain them are in.
void Session::run(const std::function<std::optional<CaptureRequests>()>& requests) {
  const Clock& clock = context_.sources;
  const Timestamp end = options_.duration ? clock.now() + *options_.duration : Timestamp::max();
  table_.start();
  publish_sampling();

  Timestamp next_reading;
  std::size_t events_of_round = 0;
  for (Duration interval = kFirstCollectInterval; clock.now() < end;
       interval = std::min(2 * interval, longest_interval(events_of_round))) {
    const std::optional<CaptureRequests> asked = requests();
    if (!asked) break;
    serve(*asked);
    update_phase();

    const Timestamp now = clock.now();
    const bool is_reading = now >= next_reading;
    if (is_reading) read_counters(now, !context_.usage.has_several());
    bool are_earlier_gone = true;  // the oldest living process is the one whose exit ends a wait
    for (ProcessCapture& process : table_.all()) {
      process.check_for_exit(are_earlier_gone);
      are_earlier_gone = are_earlier_gone && process.has_exited();
    }
    table_.look_for_processes(are_earlier_gone);
    const std::size_t events_before = context_.events.size();
    const Timestamp collected_at = collect();
    events_of_round = context_.events.size() - events_before;
    // The last exit must follow the last CaughtUp, which finish() sees to.
    if (have_all_exited()) break;
    table_.remove_ended(drained_until_);
    table_.cover_heaps(false);
    if (HeapCollector* heap = table_.heap()) heap->end_round(cpu_time_.value_or(Duration{}));

    for (ProcessCapture& process : table_.all()) {
      if (process.calls() != nullptr && process.calls()->probes().take_need_for_early_collect())
        interval = kFirstCollectInterval;
      if (ProcessContext& each = process.context();
          std::exchange(each.awaits_python, false) && !each.stacks.python().interpreter())
        interval = kFirstCollectInterval;
    }
    if (is_reading) {
      finish_reading(now);
      context_.events.add(collected_at, CaughtUp{});
      next_reading = (now - next_reading < kReadingInterval / 2 ? next_reading : now) + reading_interval_;
      if (now - sent_at_ >= options_.batching_delay) send();
    }
    if (interval < kCollectInterval || context_.events.size() > kEventsWorthSending) send();
    wait(
        std::clamp(std::min({end, next_reading, bursts_.next_change()}) - clock.now(), Duration{}, interval));
  }
  finish();
}

// BPF copies whole stacks, and wakes rsvp when a ring fills. A ring of marks does not, and holds only so
// many.
Duration Session::longest_interval(std::size_t events_of_round) const {
  const bool can_wait = options_.is_light && context_.has_tracer && events_of_round < kEventsOfABusyRound;
  return can_wait ? kReadingInterval : kCollectInterval;
}

void Session::send(bool is_last) {
  sent_at_ = context_.sources.now();
  NamingWork work = context_.modules.take_naming_work(is_last);
  if (Events events = context_.events.take(); !events.empty()) sink_(std::move(events));
  namer_.submit(std::move(work));
}

void Session::serve(const CaptureRequests& requests) {
  if (requests.rate_hz != published_->rate_hz) {
    collect();
    if (context_.is_in_bursts) {
      bursts_.stop();
      bursts_.begin(SamplingPhase::Continuous, {}, {});
      table_.set_phase(SamplingPhase::Continuous);
    }
    table_.source().set_rate(requests.rate_hz);
    table_.note_gap();
    publish_sampling();
  }
  update_pause(requests.paused);
  try {
    if (requests.watches_heap) table_.watch_heap();
  } catch (const Error& refusal) {
    context_.events.add(warning("heap_refused", refusal.what()));
  }

  if (requests.frame_function) {
    chosen_frame_function_ = *requests.frame_function;
    next_without_choice_ = kRootProcess;
  } else if (chosen_frame_function_.empty()) {
    return;
  }
  for (ProcessCapture& process : table_.all()) {
    if (process.context().id < next_without_choice_ || process.calls() == nullptr) continue;
    process.calls()->probes().choose_frame_function(chosen_frame_function_);
    next_without_choice_ = {process.context().id.value + 1};
  }
}

// A thread can have only one tracer, so a suspending sampler lets go first.
void Session::update_pause(std::optional<bool> wanted) {
  std::unique_ptr<TargetPause>& pause = table_.pause();
  if (pause && (wanted == false || !pause->is_active())) {
    pause.reset();
    table_.source().set_attached(true);
  }
  if (!pause && wanted == true) {
    table_.source().set_attached(false);
    collect(true);
    pause = std::make_unique<TargetPause>(sink_);
  }
  if (pause) pause->hold(context_.processes);
}

void Session::update_phase() {
  const Timestamp since = context_.sources.now();
  const std::optional<SamplingPhase> phase = bursts_.due(since);
  if (!phase) return;
  // Closing inherited events takes them from a new process too, so it must be known before they are replaced.
  if ((*phase == SamplingPhase::Continuous) == context_.is_in_bursts) collect();
  table_.set_phase(*phase);
  bursts_.begin(*phase, since, context_.sources.now());
}

// A brief process can fall between two bursts. A launched program is expected to have some, and so is one
// that had some lately.
bool Session::needs_every_moment(Timestamp now) {
  if (context_.starts_at_exec || (context_.forked_at && now - *context_.forked_at < kCalmAfterFork))
    return true;
  const auto watches_calls = [](ProcessCapture& process) {
    return process.calls() != nullptr && process.calls()->has_markers();
  };
  return !options_.allows_bursts || options_.probes.names_any() || !chosen_frame_function_.empty() ||
         context_.presenter.exists() || std::ranges::any_of(table_.all(), watches_calls);
}

void Session::publish_sampling() {
  const Sampling sampling = table_.source().sampling();
  table_.audit().set_sampling(sampling);
  if (std::exchange(published_, sampling) != sampling)
    context_.events.add(context_.sources.now(), SamplingChanged{sampling});
}

// The kernel's counts are read with the processes' own, so that all figures of a reading are of one moment.
void Session::read_counters(Timestamp now, bool even_if_idle) {
  if (table_.pause() && read_at_ != Timestamp{}) paused_time_ += now - read_at_;
  kernel_counts_ = context_.sources.counts(now - paused_time_);
  for (ProcessCapture& process : table_.all()) process.read_counters(even_if_idle);
}

// The samples go first, since their records report new processes, threads and code. Returns the time up to
// which all events have been added.
Timestamp Session::collect(bool is_last) {
  drained_until_ = table_.drain(is_last);
  table_.faults().collect();
  switches_until_ = table_.waits().collect(context_.has_lifecycle ? drained_until_ : Timestamp::max());
  table_.sockets().collect(switches_until_);
  Timestamp collected_at = drained_until_;
  for (ProcessCapture& process : table_.all()) {
    collected_at = std::min(collected_at, process.collect(drained_until_));
    process.failures().quick_poll(drained_until_);
  }
  return collected_at;
}

void Session::finish_reading(Timestamp now, bool is_last) {
  Reading reading{now, read_at_ == Timestamp{} ? Duration{} : now - read_at_, switches_until_};
  reading.samples_kernel_time = published_->includes_kernel_time;
  read_at_ = now;

  const auto with_shared_figures = [&, own_time = own_cpu_time()](Resources resources) {
    resources.profiler_cpu_time = own_time;
    if (kernel_counts_) {
      resources.system_calls = kernel_counts_->system_calls;
      resources.network = kernel_counts_->network;
    }
    return resources;
  };
  const Resources totals = with_shared_figures(context_.usage.totals());
  for (ProcessCapture& process : table_.all()) {
    const ProcessId id = process.context().id;
    if (const auto own = process.take_resources())
      context_.events.add(now, ResourcesRead{id == kRootProcess ? with_shared_figures(*own) : *own, id});
    process.note_reading(reading);
  }
  if (context_.usage.has_several()) context_.events.add(now, TotalsRead{totals});
  reading_interval_ = std::clamp(kReadingIntervalPerThread * static_cast<std::int64_t>(totals.threads),
                                 kReadingInterval, kLongestReadingInterval);

  if (!is_last) {
    table_.note_active(reading.active);
    table_.waits().note_reading(reading.active);
  }
  table_.faults().note_reading(reading.active, totals, now, is_last);
  const Duration used = totals.cpu_time - std::exchange(cpu_time_, totals.cpu_time).value_or(totals.cpu_time);
  if (!is_last)
    bursts_.note({reading.interval, reading.switches, used, reading.polled_time}, needs_every_moment(now));
  table_.audit().note_resources(now, totals);
  table_.audit().settle(is_last ? Timestamp::max() : drained_until_ - kLossReportDelay, now);
}

bool Session::have_all_exited() {
  return std::ranges::all_of(table_.all(), &ProcessCapture::has_exited);
}

void Session::wait(Duration timeout) {
  std::vector<int> also_for = table_.faults().descriptors();
  const auto oldest = std::ranges::find_if_not(table_.all(), &ProcessCapture::has_exited);
  also_for.push_back(oldest->context().process.exit_descriptor());

  Timestamp now = context_.sources.now();
  const Timestamp end = now + timeout;
  for (; end - now > kQuickPollInterval && table_.waits().needs_quick_polls(now);
       now = context_.sources.now()) {
    if (!table_.source().wait(std::min(kQuickPollInterval, (end - now) / 2), also_for)) return;
    table_.waits().quick_poll();
    oldest->failures().quick_poll(now);
  }
  table_.source().wait(std::max(end - now, Duration{}), also_for);
}

void Session::finish() {
  table_.pause().reset();
  table_.source().set_attached(false);
  if (context_.has_tracer && have_all_exited()) table_.source().wait(kLastRecordsDelay, {});
  const Timestamp read_at = context_.sources.now();
  read_counters(read_at, true);
  collect(true);
  // The stacks that were polled in that collection.
  table_.waits().collect(Timestamp::max());

  std::vector<std::pair<Event, const ProcessContext*>> exits;
  for (ProcessCapture& process : table_.all()) {
    if (auto exit = process.finish()) exits.emplace_back(std::move(*exit), &process.context());
  }
  if (HeapCollector* heap = table_.heap()) heap->finish();
  finish_reading(read_at, true);
  table_.waits().finish(options_.reads_all_threads);
  const Timestamp now = context_.sources.now();
  context_.events.add(now, CaughtUp{.is_last = true});
  std::ranges::stable_sort(exits, {}, [](const auto& each) { return each.first.time; });
  for (auto& [exit, process] : exits) {
    context_.events.add(exit.time, std::move(exit.what));
    if (HeapCollector* heap = table_.heap()) heap->remove(*process, exit.time);
  }
  send(true);
  namer_.refresh();
}

}  // namespace rsvp
