#include "analysis/selection.h"

#include <algorithm>

#include "analysis/waits/wait_selection.h"

namespace rsvp {
namespace {

// Sums tallies by stack and by thread, for the threads that the query names.
class SampleCounter {
 public:
  SampleCounter(const Snapshot& snapshot, const Query& query, Profile& profile) : profile_(profile) {
    filters_threads_ = query.only_thread || !query.threads.empty();
    for (const ThreadId thread : query.excluded_threads)
      excluded_.find_or_insert(thread.value, [] { return true; });
    for (const Thread& thread : snapshot.threads) {
      if (filters_threads_ && includes(query, thread)) slot_of(thread.id);
    }
  }

  bool wants(ThreadId thread) const {
    return filters_threads_ ? thread_slots_.find(thread.value) != nullptr
                            : excluded_.find(thread.value) == nullptr;
  }

  bool add(ThreadId thread, StackId stack, const Tally& tally) {
    if (!wants(thread)) return false;
    profile_.threads[slot_of(thread)].tally += tally;
    const std::size_t slot = stack_slots_.find_or_insert(stack.value, [&] {
      profile_.stacks.push_back({.stack = stack});
      return profile_.stacks.size() - 1;
    });
    profile_.stacks[slot].tally += tally;
    profile_.total += tally;
    return true;
  }

 private:
  std::size_t slot_of(ThreadId thread) {
    return thread_slots_.find_or_insert(thread.value, [&] {
      profile_.threads.push_back({.thread = thread});
      return profile_.threads.size() - 1;
    });
  }

  Profile& profile_;
  bool filters_threads_ = false;
  FlatIndex<bool> excluded_;
  FlatIndex<std::size_t> thread_slots_;
  FlatIndex<std::size_t> stack_slots_;
};

class Selection {
 public:
  Selection(const Snapshot& snapshot, const Query& query, Profile& profile)
      : snapshot_(snapshot), query_(query), profile_(profile), counter_(snapshot, query, profile) {}

  void add_all() {
    const Scope& scope = query_.scope;
    if (scope.kind == Scope::Kind::Everything) {
      query_.mode == Mode::Cpu ? add_newest_samples() : add_recent_time();
    } else if (scope.kind == Scope::Kind::AllHitches) {
      for (const Hitch& hitch : snapshot_.frames.hitches) add_episode(*hitch.episode);
    } else if (const Episode* episode = find_episode(snapshot_, scope.episode)) {
      scope.kind == Scope::Kind::Episode ? add_episode(*episode) : add_step(*episode, scope.step);
    }
    count_waits();
  }

 private:
  std::size_t end_of_samples() const {
    const Timestamp until = query_.until.value_or(Timestamp::max());
    return snapshot_.samples.partition_point(
        [until](const StoredSample& sample) { return sample.time <= until; });
  }

  bool is_whole_run() const { return !query_.after && !query_.until && !query_.newest; }

  void add_newest_samples() {
    for (std::size_t i = end_of_samples(); i-- > 0;) {
      const StoredSample& sample = snapshot_.samples[i];
      if (query_.after && sample.time <= *query_.after) break;
      if (query_.newest && profile_.total.samples >= *query_.newest) break;
      if (counter_.add(sample.thread, sample.stack, {1, sample.weight})) profile_.oldest = sample.time;
    }
    if (!is_whole_run()) return;
    for (const FoldedSamples& samples : snapshot_.folded)
      counter_.add(samples.thread, samples.stack, samples.tally);
  }

  // Waits have no count, so the rolling window is the time in which one thread could fill it. None is the
  // whole run.
  std::optional<Timestamp> window_start() const {
    const bool has_folded = !snapshot_.folded.empty() || !snapshot_.folded_waits.empty();
    if (is_whole_run() && (has_folded || snapshot_.timed_since <= snapshot_.start)) return std::nullopt;
    Timestamp from = std::max({snapshot_.start, snapshot_.timed_since, query_.after.value_or(Timestamp{})});
    if (query_.newest)
      from = std::max(from, query_.until.value_or(snapshot_.caught_up_at) -
                                snapshot_.sampling.period * static_cast<std::int64_t>(*query_.newest));
    return from;
  }

  void add_recent_time() {
    const std::optional<Timestamp> from = window_start();
    std::unordered_map<ThreadId, Duration> cpu_time;
    const auto add = [&](ThreadId thread, StackId stack, const Tally& tally) {
      cpu_time[thread] += tally.time;
      if (query_.mode == Mode::Wall) counter_.add(thread, stack, tally);
    };
    for (std::size_t i = end_of_samples(); i-- > 0;) {
      const StoredSample& sample = snapshot_.samples[i];
      if (from && sample.time <= *from) break;
      add(sample.thread, sample.stack, {1, sample.weight});
    }
    if (!from) {
      for (const FoldedSamples& samples : snapshot_.folded) add(samples.thread, samples.stack, samples.tally);
    }
    waits_ = waits_between(snapshot_, from, query_.until.value_or(Timestamp::max()), cpu_time);
    profile_.oldest = from.value_or(snapshot_.start);
  }

  void add_episode(const Episode& episode) {
    for (const StackWeight& weight : episode.weights) add_weight(weight, query_.mode);
    for (const PathStep& step : episode.path) on_a_path_.insert(step.thread);
    if (!profile_.oldest) profile_.oldest = episode.begin;
  }

  void add_step(const Episode& episode, std::size_t step) {
    if (step >= episode.path.size()) return;
    for (const StackWeight& weight : episode.path[step].weights) {
      add_weight(weight, Mode::Wall);
      on_a_path_.insert(weight.thread);
    }
    profile_.oldest = episode.path[step].begin;
  }

  void add_weight(const StackWeight& weight, Mode mode) {
    if (weight.activity == Activity::Running) {
      if (mode != Mode::Wait) counter_.add(weight.thread, weight.stack, weight.tally);
    } else if (mode != Mode::Cpu) {
      waits_.push_back({weight.thread, {weight.stack, weight.activity, weight.kind}, weight.tally.time});
    }
  }

  void count_waits() {
    WaitTotals& totals = profile_.waits;
    if (!query_.with_idle_threads && query_.threads.empty() && !query_.only_thread)
      totals.idle_threads = drop_idle_waits(snapshot_, on_a_path_, waits_);
    // Each takes over the rounding error of those before it, so that many short waits add up.
    const Duration period = std::max(snapshot_.sampling.period, Duration(1));
    Duration unrounded = period / 2;
    for (const auto& [thread, occupation, time, is_parked] : waits_) {
      if (!counter_.wants(thread)) continue;
      unrounded += time;
      counter_.add(thread, occupation.stack, {static_cast<std::uint64_t>(unrounded / period), time});
      unrounded %= period;
      if (occupation.activity == Activity::Runnable) totals.runnable += time;
      if (occupation.activity == Activity::Waiting)
        totals.by_kind.at(static_cast<std::size_t>(occupation.kind)) += time;
      if (occupation.is_estimated) totals.estimated += time;
    }
  }

  const Snapshot& snapshot_;
  const Query& query_;
  Profile& profile_;
  SampleCounter counter_;
  std::vector<SelectedWait> waits_;
  std::unordered_set<ThreadId> on_a_path_;
};

}  // namespace

const Episode* find_episode(const Snapshot& snapshot, EpisodeId id) {
  const Episode* found = nullptr;
  for_each_episode(snapshot, [&](const Episode& episode) {
    if (episode.id == id) found = &episode;
  });
  return found;
}

void select_time(const Snapshot& snapshot, const Query& query, Profile& profile) {
  Selection(snapshot, query, profile).add_all();
  std::ranges::sort(profile.threads, {},
                    [](const ThreadTally& row) { return std::pair(-row.tally.time, row.thread); });
}

}  // namespace rsvp
