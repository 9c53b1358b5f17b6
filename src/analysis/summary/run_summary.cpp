#include "analysis/summary/run_summary.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/process/rates.h"
#include "analysis/profile/profile.h"
#include "analysis/transactions/transaction_causes.h"

namespace rsvp {
namespace {

// The first reading of a launched program precedes its loading, and the last of one that has ended repeats
// the one before. So it takes a third to know anything of its size.
constexpr std::size_t kFewestMemoryReadings = 3;

// The busiest comes first, since in many programs the main thread only waits for the others.
std::vector<const Thread*> leading_threads(const Snapshot& snapshot, const Query& query) {
  const Thread* busiest = nullptr;
  const Thread* main = nullptr;
  for (const Thread& thread : snapshot.threads) {
    if (!includes(snapshot, query, thread) || snapshot.process_of(thread).pooled > 1) continue;
    // After an exec, a process can have had two main threads.
    if (snapshot.is_main(thread) && (main == nullptr || main->process == thread.process)) main = &thread;
    if (busiest == nullptr || thread.cpu_time > busiest->cpu_time) busiest = &thread;
  }
  std::vector<const Thread*> threads;
  const Duration least = snapshot.sampling.period * static_cast<std::int64_t>(kFewestSamplesToRank);
  if (busiest != nullptr && busiest != main && (main == nullptr || busiest->cpu_time >= least))
    threads.push_back(busiest);
  if (main != nullptr) threads.push_back(main);
  return threads;
}

CallPlace main_place(const Snapshot& snapshot, const Profile& waits, Duration waiting) {
  std::map<std::pair<FunctionId, FunctionId>, Duration> times;
  for (const StackTally& counted : waits.stacks) {
    if (!counted.stack || snapshot[counted.stack].location == kRunnableLocation) continue;
    const CallPlace place = call_place_of(snapshot, source_frames_of(snapshot, counted.stack));
    Duration& time = times[{place.caller.function, place.called}];
    time += counted.tally.time();
    if (time > waiting / 2) return {{place.caller.function}, place.called};
  }
  return {};
}

std::optional<MainWait> main_wait_of(const Snapshot& snapshot, const Thread& thread, double cpu_load) {
  const Profile profile = make_profile(snapshot, {.only_thread = thread.id, .mode = Mode::Wait});
  const WaitTotals& totals = profile.waits;
  const Duration span = snapshot.now - profile.oldest.value_or(snapshot.start);
  const Duration waiting = std::reduce(totals.by_kind.begin(), totals.by_kind.end());
  const Duration longer = std::max(waiting, totals.runnable);
  if (span <= Duration{} || waiting + totals.runnable <= span / 2) return std::nullopt;

  // The thread's own times make the whole, since the run begins a little before anything is traced. Its CPU
  // time covers the run, while a live view keeps only the latest waits.
  const double running =
      to_seconds(thread.cpu_time) * to_seconds(span) / to_seconds(snapshot.now - snapshot.start);
  MainWait wait{.thread = thread.id,
                .cpu_load = cpu_load,
                .share = to_seconds(longer) / (running + to_seconds(waiting + totals.runnable)),
                .activity = longer == waiting ? Activity::Waiting : Activity::Runnable,
                .is_estimated = snapshot.waits.tracing.source == WaitTracing::Source::Polling ||
                                totals.estimated > longer / 2};
  if (wait.activity == Activity::Runnable) return wait;
  for (std::size_t i = 0; i < kWaitKindCount; ++i) {
    if (totals.by_kind.at(i) > waiting / 2) wait.kind = static_cast<WaitKind>(i);
  }
  wait.place = main_place(snapshot, profile, waiting);
  return wait;
}

std::optional<SlowTransactions> costliest_cause_of(const Snapshot& snapshot, const TransactionKind& kind) {
  SlowTransactions costliest{kind.name, summarize(kind)};
  if (costliest.summary.count == 0) return std::nullopt;
  const std::vector<OutlierGroup> groups = outlier_groups(snapshot, kind, costliest.summary);
  if (groups.empty()) return costliest;
  const OutlierGroup& group = groups.front();
  costliest.worst = group.members.front().episode;
  costliest.cause = group.members.front().cause;
  if (costliest.summary.outlier_count > 0) {
    costliest.in_group = group.members.size();
    costliest.lost = group.cost;
  }
  return costliest;
}

}  // namespace

std::optional<MainWait> main_wait(const Snapshot& snapshot, const Query& query) {
  const std::optional<Rates> rates = whole_run_rates(snapshot);
  if (!rates || rates->cpu_load >= 0.5) return std::nullopt;
  for (const Thread* thread : leading_threads(snapshot, query)) {
    if (auto wait = main_wait_of(snapshot, *thread, rates->cpu_load)) return wait;
  }
  return std::nullopt;
}

std::optional<SlowTransactions> slowest_transactions(const Snapshot& snapshot,
                                                     std::optional<TransactionSource> automatic) {
  std::optional<SlowTransactions> slowest;
  std::pair<Duration, Duration> highest;
  for (const TransactionKind& kind : snapshot.transactions) {
    if (automatic ? kind.source != automatic
                  : kind.source == TransactionSource::Startup || kind.is_automatic())
      continue;
    std::optional<SlowTransactions> slow = costliest_cause_of(snapshot, kind);
    if (!slow) continue;
    // A slow request is slow in each tier that it passes, and longest in the outermost, which has the whole
    // story.
    const bool is_slow_request = kind.source == TransactionSource::Socket && slow->lost > Duration{};
    const std::pair rank(is_slow_request ? slow->summary.longest : slow->lost, slow->summary.longest);
    if (slowest && rank <= highest) continue;
    slowest = std::move(slow);
    highest = rank;
  }
  return slowest;
}

std::optional<MemoryChange> memory_change(const Snapshot& snapshot) {
  const Totals& totals = snapshot.totals;
  const auto& readings = totals.readings;
  if (readings.size() < kFewestMemoryReadings) return std::nullopt;
  const ResourceReading& first = *totals.first_reading;
  const ResourceReading& last = readings.back();
  const Timestamp halfway = first.time + (last.time - first.time) / 2;
  const ResourceReading& midway = readings[readings_around(snapshot, halfway, last.time).first];
  return MemoryChange{first.resources.resident_bytes, last.resources.resident_bytes,
                      totals.peak_resident_bytes, midway.resources.resident_bytes, last.time - midway.time};
}

}  // namespace rsvp
