#pragma once

#include <array>
#include <string>
#include <unordered_set>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/paths/step_place.h"

namespace rsvp {

// All the time that one process spends on the critical path of the whole run, in however many pieces. Steps
// can be added in any order, and the sum is no larger than a step, which is how a long run is kept small.
struct RunStep {
  struct Wait {
    Duration length{};
    WaitKind kind = WaitKind::Unknown;
    StackId stack;
    Waker ended_by;
  };
  // A step keeps the samples of the lowest ranks. Ranks are spread evenly, so those are a fair selection.
  struct RankedStack {
    std::uint32_t rank = 0;
    StackId stack;
  };
  static constexpr std::size_t kMostStacks = 128;

  ThreadId thread;  // any of the process's, to find that by; none in a sum of several processes
  std::uint32_t inferred_links = 0;    // by which the path came here
  Timestamp begin = Timestamp::max();  // of the first piece
  Timestamp end = Timestamp::min();    // of the last
  std::array<Duration, 4> times{};     // by activity
  Wait longest_wait;
  Duration sampled{};               // the weight of all its samples
  std::vector<RankedStack> stacks;  // by rank

  Duration time(Activity activity) const { return times.at(static_cast<std::size_t>(activity)); }
  Duration length() const { return times[0] + times[1] + times[2] + times[3]; }

  void add_piece(Activity activity, Timestamp from, Timestamp to);
  void add_stack(RankedStack stack);
  void add(const RunStep& other);
  void move_stacks(const StackMove& move);
};

// The steps of the processes that have one name.
struct ProgramTime {
  std::string name;
  std::uint64_t processes = 0;
  RunStep sum;
};

// The critical path of a launched command. The lengths of the steps and the rest add up to the span.
struct RunPath {
  Timestamp begin;
  Timestamp end;                  // of the root, or of capture if that came first
  std::vector<RunStep> steps;     // by their beginnings; if there were many, only the longest
  std::vector<ProgramTime> rest;  // what `steps` leaves out
};

// The whole path, the longest first.
std::vector<ProgramTime> time_by_program(const Snapshot& snapshot, const RunPath& path);
RunStep total_of(const RunPath& path);
// The `count` longest, in their order, less any that is under a hundredth of the longest.
std::vector<const RunStep*> longest_steps(const RunPath& path, std::size_t count);
// The calls that hold most of its running time.
StepPlace place_of(const Snapshot& snapshot, const RunStep& step);
// That of the thread's process, or a placeholder.
std::string program_name(const Snapshot& snapshot, ThreadId thread);

void add_threads_of(const RunStep& step, std::unordered_set<ThreadId>& threads);
void add_threads_of(const RunPath& path, std::unordered_set<ThreadId>& threads);
// Those that a report spells out.
void add_stacks_of(const RunPath& path, const Snapshot& snapshot, std::vector<StackId>& stacks);
std::shared_ptr<const RunPath> with_moved_stacks(const RunPath& path, const StackMove& move);

}  // namespace rsvp
