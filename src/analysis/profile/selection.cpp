#include "analysis/profile/selection.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/waits/wait_selection.h"
#include "base/flat_index.h"

namespace rsvp {
namespace {

using ThreadStackTallies = std::map<std::pair<ThreadId, StackId>, std::pair<Tally, BlockSums>>;

// Sums tallies by stack and by thread, for the threads that the query selects. It runs for millions of
// samples, so the rare branches are out of line.
class SampleCounter {
 public:
  // `split`, unless null, also gets the sums for each pair of thread and stack.
  SampleCounter(const Snapshot& snapshot, const Query& query, ThreadStackTallies* split)
      : split_(split),
        filters_threads_(query.only_thread || !query.threads.empty() || !query.processes.empty()),
        stack_slots_(snapshot.stacks.size()) {
    for (const Thread& thread : snapshot.threads) {
      if (includes(snapshot, query, thread) == filters_threads_)
        count_of(thread.id).is_wanted = filters_threads_;
    }
    for (const ThreadId thread : query.excluded_threads) {
      if (!filters_threads_) count_of(thread).is_wanted = false;
    }
  }

  bool wants(ThreadId thread) { return count_of(thread).is_wanted; }

  // False if the thread is not wanted.
  [[gnu::always_inline]] bool add(ThreadId thread, StackId stack, Tally tally,
                                  std::uint64_t stacks_taken = 1) {
    ThreadCount& count = count_of(thread);
    if (!count.is_wanted) {
      count.passed_over += tally.time();
      return false;
    }
    count.tally += tally;
    count.stacks_taken += stacks_taken;
    if (split_ != nullptr) add_to_split(thread, stack, tally);
    const Slot slot = stack_slots_[stack.value];
    (slot ? stacks_[slot.value] : add_stack(stack)).tally += tally;
    return true;
  }

  bool add(ThreadId thread, StackId stack, Tally tally, const BlockSums& blocks) {
    if (!add(thread, stack, tally)) return false;
    stacks_[stack_slots_[stack.value].value].blocks += blocks;
    if (split_ != nullptr) (*split_)[{thread, stack}].second += blocks;
    return true;
  }

  // For time that is not part of the profile.
  void pass_over(ThreadId thread, Duration time) { count_of(thread).passed_over += time; }

  // All so far, added or passed over.
  std::unordered_map<ThreadId, Duration> time_by_thread() const {
    std::unordered_map<ThreadId, Duration> times;
    for (const ThreadCount& count : threads_) times[count.thread] = count.tally.time() + count.passed_over;
    return times;
  }

  void move_into(Profile& profile) {
    profile.stacks = std::move(stacks_);
    for (const StackTally& counted : profile.stacks) profile.blocks += counted.blocks;
    for (const ThreadCount& count : threads_) {
      // A thread that was asked for is listed even without samples.
      const bool is_listed = count.is_wanted && (filters_threads_ || count.stacks_taken > 0);
      if (count.thread && is_listed) profile.threads.push_back({count.thread, count.tally});
      profile.total += count.tally;
      profile.stacks_taken += count.stacks_taken;
    }
  }

 private:
  using Slot = Id<StackTally>;

  struct ThreadCount {
    ThreadId thread;
    bool is_wanted = false;
    Tally tally;
    std::uint64_t stacks_taken = 0;
    Duration passed_over{};
  };

  [[gnu::always_inline]] ThreadCount& count_of(ThreadId thread) {
    const std::size_t* slot = thread_slots_.find(thread.value);
    return slot != nullptr ? threads_[*slot] : add_thread(thread);
  }

  [[gnu::noinline]] void add_to_split(ThreadId thread, StackId stack, Tally tally) {
    (*split_)[{thread, stack}].first += tally;
  }

  [[gnu::noinline]] StackTally& add_stack(StackId stack) {
    stack_slots_[stack.value] = Slot::at(stacks_.size());
    return stacks_.emplace_back(StackTally{.stack = stack});
  }

  [[gnu::noinline]] ThreadCount& add_thread(ThreadId thread) {
    thread_slots_.find_or_insert(thread.value, [&] { return threads_.size(); });
    return threads_.emplace_back(ThreadCount{thread, !filters_threads_});
  }

  ThreadStackTallies* split_;
  bool filters_threads_;
  std::vector<ThreadCount> threads_;
  FlatIndex<std::size_t> thread_slots_;
  std::vector<StackTally> stacks_;
  std::vector<Slot> stack_slots_;
};

class Selection {
 public:
  Selection(const Snapshot& snapshot, const Query& query, Profile& profile,
            ThreadStackTallies* split = nullptr)
      : snapshot_(snapshot), query_(query), profile_(profile), counter_(snapshot, query, split) {}

  void add_all() {
    const Scope& scope = query_.scope;
    if (scope.kind == Scope::Kind::Everything && query_.mode == Mode::Heap) {
      add_blocks(query_.after.value_or(Timestamp{}), std::min(until(), snapshot_.heap.end()), {});
    } else if (scope.kind == Scope::Kind::Everything && query_.mode == Mode::Allocations) {
      add_newest(snapshot_.heap.all);
    } else if (scope.kind == Scope::Kind::Everything && !query_.measure().is_time()) {
      add_newest(snapshot_.counts_of(query_.mode));
    } else if (scope.kind == Scope::Kind::Everything) {
      query_.measure().has_waits ? add_recent_time() : add_samples();
    } else if (scope.kind == Scope::Kind::AllHitches) {
      for (const Hitch& hitch : snapshot_.frames.hitches) {
        if (std::ranges::count(scope.hidden, hitch.episode->id) == 0) add_episode(*hitch.episode);
      }
    } else if (const Episode* episode = find_episode(snapshot_, scope.episode)) {
      scope.kind == Scope::Kind::Episode ? add_episode(*episode) : add_step(*episode, scope.step);
    }
    count_waits();
    counter_.move_into(profile_);
  }

 private:
  Timestamp until() const { return query_.until.value_or(Timestamp::max()); }
  bool is_whole_run() const { return !query_.after && !query_.until && !query_.newest; }

  template <class Samples>
  StackId stack_of(const Samples& samples) const {
    return query_.with_kernel_frames && kernel_stack_of(samples) ? kernel_stack_of(samples) : samples.stack;
  }

  template <class Row>
  bool add(const Row& row) {
    return counter_.add(row.thread, stack_of(row), row.tally());
  }

  bool add(const FoldedSamples& samples) {
    return counter_.add(samples.thread, stack_of(samples), samples.tally);
  }
  bool add(const FoldedBlocks& blocks) {
    return counter_.add(blocks.thread, blocks.stack, blocks.tally, blocks.sums);
  }
  bool add(const StoredBlock& block) {
    return (block.is_new || query_.mode == Mode::Heap) &&
           counter_.add(block.thread, block.stack, block.tally(), block.sums());
  }

  // The heap of a time is what was allocated in it, and is still held at its end.
  void add_blocks(Timestamp after, Timestamp end, ThreadId only_thread) {
    const bool is_heap = query_.mode == Mode::Heap;
    for (const BlockSeries* series : {&snapshot_.heap.older, &snapshot_.heap.all}) {
      if (!is_heap && series == &snapshot_.heap.older) continue;
      series->recent.visit_backwards(
          first_after(series->recent, after), first_after(series->recent, end),
          [&](const StoredBlock& block) {
            if ((!is_heap || block.is_held_at(end)) && (!only_thread || block.thread == only_thread))
              add(block);
            return true;
          });
    }
  }

  void add_samples() {
    const CpuSamples& cpu = snapshot_.cpu;
    if (!is_whole_run() || !cpu.sums) return add_newest(cpu);
    for_each_running(std::nullopt, [this](auto... row) { counter_.add(row...); });
    const auto oldest = std::ranges::find_if(
        cpu.recent, [this](const StoredSample& sample) { return counter_.wants(sample.thread); });
    if (oldest != cpu.recent.end()) profile_.oldest = (*oldest).time;
  }

  template <class Row, class Folded>
  void add_newest(const Series<Row, Folded>& series) {
    const auto& rows = series.recent;
    const std::size_t first = query_.after ? first_after(rows, *query_.after) : 0;
    std::size_t remaining = query_.newest.value_or(rows.size());
    const Row* oldest = nullptr;
    rows.visit_backwards(first, first_after(rows, until()), [&](const Row& row) {
      if (remaining == 0) return false;
      if (!this->add(row)) return true;
      oldest = &row;
      --remaining;
      return true;
    });
    if (oldest != nullptr) profile_.oldest = oldest->time;
    if (!is_whole_run()) return;
    for (const Folded& samples : series.folded) add(samples);
  }

  // Waits cannot be counted like samples, so the rolling window is the time that one busy thread takes to
  // fill it. None means the whole run.
  std::optional<Timestamp> window_start() const {
    const bool has_folded = !snapshot_.cpu.folded.empty() || !snapshot_.waits.folded.empty();
    if (is_whole_run() && (has_folded || snapshot_.timed_since <= snapshot_.start)) return std::nullopt;
    Timestamp from = std::max({snapshot_.start, snapshot_.timed_since, query_.after.value_or(Timestamp{})});
    if (query_.newest)
      from = std::max(from, query_.until.value_or(snapshot_.caught_up_at) -
                                snapshot_.sampling.period * static_cast<std::int64_t>(*query_.newest));
    return from;
  }

  template <class Visit>
  void for_each_running(std::optional<Timestamp> from, Visit visit) const {
    const auto& samples = snapshot_.cpu.recent;
    if (!from && snapshot_.cpu.sums) {
      for (const FoldedSamples& sum : *snapshot_.cpu.sums)
        visit(sum.thread, stack_of(sum), sum.tally, sum.tally.samples);
    } else {
      samples.visit_backwards(from ? first_after(samples, *from) : 0, first_after(samples, until()),
                              [&](const StoredSample& sample) {
                                visit(sample.thread, stack_of(sample), sample.tally());
                                return true;
                              });
    }
    if (from) return;
    for (const FoldedSamples& folded : snapshot_.cpu.folded)
      visit(folded.thread, stack_of(folded), folded.tally);
  }

  void add_recent_time() {
    const std::optional<Timestamp> from = window_start();
    if (query_.measure().has_running) {
      for_each_running(from, [this](auto... row) { counter_.add(row...); });
    } else {
      for_each_running(from, [this](ThreadId thread, StackId, Tally tally, auto...) {
        counter_.pass_over(thread, tally.time());
      });
    }
    waits_ = waits_between(snapshot_, from, until(), counter_.time_by_thread());
    profile_.oldest = from.value_or(snapshot_.start);
  }

  void add_episode(const Episode& episode) {
    if (!profile_.oldest) profile_.oldest = episode.begin;
    if (!query_.measure().is_time()) return add_counts(episode.begin, episode.end, {});
    add_weights(episode.weights, query_.measure(), episode.begin, episode.end);
    for (const PathStep& step : episode.path) on_a_path_.insert(step.thread);
  }

  void add_step(const Episode& episode, std::size_t index) {
    if (index >= episode.path.size()) return;
    const PathStep& step = episode.path[index];
    profile_.oldest = step.begin;
    if (!query_.measure().is_time()) return add_counts(step.begin, step.end, step.thread);
    add_weights(step.weights, measure_of(Mode::Wall), step.begin, step.end);
    for (const StackWeight& weight : step.weights) on_a_path_.insert(weight.thread);
  }

  // An episode stores only time. Other measures come from the history, for as long as it keeps them.
  void add_counts(Timestamp begin, Timestamp end, ThreadId only_thread) {
    if (query_.measure().is_of_blocks) return add_blocks(begin, end, only_thread);
    const auto& counts = snapshot_.counts_of(query_.mode).recent;
    for (std::size_t i = first_after(counts, begin); i < counts.size() && counts[i].time <= end; ++i) {
      if (!only_thread || counts[i].thread == only_thread) add(counts[i]);
    }
  }

  void add_weights(const std::vector<StackWeight>& weights, const Measure& measure, Timestamp begin,
                   Timestamp end) {
    // Episodes store no kernel frames. Samples still in the history move their share to their kernel stacks.
    std::multimap<std::pair<ThreadId, StackId>, const StoredSample*> in_kernel;
    const auto& samples = snapshot_.cpu.recent;
    for (std::size_t i = first_after(samples, begin);
         query_.with_kernel_frames && i < samples.size() && samples[i].time <= end; ++i) {
      if (samples[i].in_kernel)
        in_kernel.emplace(std::pair(samples[i].thread, samples[i].stack), &samples[i]);
    }
    for (const StackWeight& weight : weights) {
      if (weight.activity != Activity::Running) {
        if (measure.has_waits)
          waits_.push_back(
              {weight.thread, {weight.stack, weight.activity, weight.kind}, weight.tally.time()});
        continue;
      }
      if (!measure.has_running) continue;
      Tally rest = weight.tally;
      while (rest.samples > 0) {
        const auto sample = in_kernel.extract({weight.thread, weight.stack});
        if (!sample) break;
        const Tally part{1, rest.time() / static_cast<Duration::rep>(rest.samples)};
        counter_.add(weight.thread, sample.mapped()->in_kernel, part);
        rest = rest - part;
      }
      if (rest != Tally{} || rest == weight.tally) counter_.add(weight.thread, weight.stack, rest);
    }
  }

  void count_waits() {
    WaitTotals& totals = profile_.waits;
    if (query_.filters_processes())
      std::erase_if(waits_, [this](const SelectedWait& wait) { return !counter_.wants(wait.thread); });
    if (!query_.with_idle_threads && query_.threads.empty() && !query_.only_thread)
      totals.idle_threads = drop_idle_waits(snapshot_, on_a_path_, waits_);
    // The rounding error is carried forward, so that many short waits add up to samples.
    const Duration period = std::max(snapshot_.sampling.period, Duration(1));
    Duration unrounded = period / 2;
    for (const auto& [thread, sched_state, time, is_parked] : waits_) {
      if (!counter_.wants(thread)) continue;
      unrounded += time;
      counter_.add(thread, sched_state.stack, {static_cast<std::uint64_t>(unrounded / period), time});
      unrounded %= period;
      if (sched_state.activity == Activity::Runnable) totals.runnable += time;
      if (sched_state.activity == Activity::Waiting)
        totals.by_kind.at(static_cast<std::size_t>(sched_state.kind)) += time;
      if (sched_state.is_estimated) totals.estimated += time;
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

void sum_samples(Snapshot& snapshot) {
  std::vector<FoldedSamples> sums;
  FlatIndex<std::size_t> rows;
  for (const StoredSample& sample : snapshot.cpu.recent) {
    const std::size_t row = rows.find_or_insert(
        pair_key(sample.thread.value, (sample.in_kernel ? sample.in_kernel : sample.stack).value), [&] {
          sums.push_back({sample.thread, sample.stack, {}, sample.in_kernel});
          return sums.size() - 1;
        });
    sums[row].tally += sample.tally();
  }
  snapshot.cpu.sums = std::make_shared<const std::vector<FoldedSamples>>(std::move(sums));
}

void select_time(const Snapshot& snapshot, const Query& query, Profile& profile) {
  profile.mode = query.mode;
  profile.with_kernel_frames = query.with_kernel_frames;
  Selection(snapshot, query, profile).add_all();
  std::ranges::sort(profile.threads, {},
                    [](const ThreadTally& row) { return std::pair(-row.tally.weight, row.thread); });
}

std::vector<ThreadStackTally> select_by_thread_and_stack(const Snapshot& snapshot, const Query& query) {
  Profile profile;
  ThreadStackTallies split;
  Selection(snapshot, query, profile, &split).add_all();
  std::vector<ThreadStackTally> rows;
  rows.reserve(split.size());
  for (const auto& [key, sums] : split) rows.push_back({key.first, key.second, sums.first, sums.second});
  return rows;
}

}  // namespace rsvp
