#pragma once

#include <deque>
#include <set>
#include <vector>

#include "analysis/history/pause_cut.h"
#include "analysis/history/snapshot.h"
#include "analysis/transactions/transaction_pairing.h"

namespace rsvp {

// With these, a trace stays small enough for a browser to open.
struct TraceLimits {
  std::size_t switches = 400'000;
  std::size_t samples = 300'000;
  std::size_t stack_rows = 500'000;
  std::size_t stack_bytes = 64U << 20U;  // in the file
  std::size_t spans = 100'000;           // of transactions, and again of scenes
  std::size_t readings = 36'000;
};

// The latest items, and how many went before them.
template <class T>
struct Latest {
  std::deque<T> items;
  std::uint64_t dropped = 0;

  void add(T item, std::size_t limit) {
    items.push_back(std::move(item));
    keep(limit);
  }

  void keep(std::size_t count) {
    for (; items.size() > count; items.pop_front()) ++dropped;
  }
};

struct SceneRun {
  std::string name;
  Timestamp begin;
  Timestamp end;
};

// The moments that a trace shows and a snapshot lacks. They are kept as ids until the run ends, because names
// arrive late. Past its limits the oldest go. One thread at a time may use it.
class TraceLog {
 public:
  explicit TraceLog(TraceLimits limits = {})
      : limits_(limits), shrink_at_rows_(limits.stack_rows), timelines_(limits.switches) {}

  void add(const Event& event);
  void add(const Events& events);

  const TraceLimits& limits() const { return limits_; }
  const StackRows& stacks() const { return stacks_.rows(); }
  const Latest<StoredSample>& samples() const { return samples_; }
  const Latest<ResourceReading>& readings() const { return readings_; }

  const Timelines& timelines() const { return timelines_; }
  // Whether the thread's earliest switches have been dropped.
  bool lacks_start_of(ThreadId thread) const { return cut_threads_.contains(thread); }
  std::uint64_t dropped_switches() const { return dropped_switches_; }
  bool has_dropped_wait_stacks() const { return has_dropped_wait_stacks_; }
  std::uint64_t dropped_threads() const { return dropped_threads_; }

  const Latest<SceneRun>& scenes() const { return scenes_; }
  const std::vector<SceneRun>& open_scenes() const { return open_scenes_; }
  const Latest<FinishedTransaction>& transactions() const { return transactions_; }
  const std::vector<TransactionKind>& kinds() const { return kinds_; }
  std::vector<OpenAction> open_transactions() const { return pairing_.open_actions(kinds_); }

 private:
  struct SceneMark {
    Timestamp time;
    std::string name;
    bool begins = false;
  };

  void note(Timestamp time, const TargetPaused& event) { pauses_.note(time, event); }
  void note(Timestamp time, const Sample& event);
  void note(Timestamp time, const ResourcesRead& event);
  void note(Timestamp time, const ThreadsSwitched& event);
  void note(Timestamp time, const WaitSeen& event);
  void note(Timestamp time, const ThreadEnded& event);
  void note(Timestamp time, const SceneBegan& event);
  void note(Timestamp time, const SceneEnded& event);
  void note(Timestamp time, const CaughtUp& event);
  template <class Other>
  void note(Timestamp time, const Other& event);

  StackId intern(std::span<const LocationId> stack, StackEnd end);
  void pair_scenes(Timestamp until);
  void trim_timelines();
  void shrink_stacks();

  TraceLimits limits_;
  PauseCut pauses_;
  StackTable stacks_;
  std::size_t shrink_at_rows_;
  bool has_dropped_wait_stacks_ = false;
  Latest<StoredSample> samples_;
  Latest<ResourceReading> readings_;

  Timelines timelines_;
  std::set<ThreadId> cut_threads_;
  std::uint64_t dropped_switches_ = 0;
  std::uint64_t dropped_threads_ = 0;

  std::vector<SceneMark> scene_marks_;  // not yet caught up with
  std::vector<SceneRun> open_scenes_;
  Latest<SceneRun> scenes_;
  TransactionPairing pairing_;
  std::vector<TransactionKind> kinds_;
  Latest<FinishedTransaction> transactions_;
};

}  // namespace rsvp
