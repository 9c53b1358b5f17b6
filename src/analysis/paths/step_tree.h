#pragma once

#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "analysis/paths/run_path.h"

namespace rsvp {

// The paths that lead to the present of all threads. They begin alike, so they form a tree, in which a path
// is known by its last node. Extending or sharing one costs the same however long it is.
//
// compact() is a copying collector. It drops what leads to no thread, and sums each stretch that has no
// branch by process:
//
//   make - cc - make - as - make - ld*              make - cc - as - ld*
//             \                              ->
//               make - cp
//
// Only the longest of the ended processes keep nodes of their own, and the others are summed by name. So the
// size depends on the number of living threads, and not on the length of the run.
class StepTree {
 public:
  using NodeId = Id<struct StepNodeTag>;

  // Returns the longer path. `before` is none at the start of the run.
  NodeId extend(NodeId before, ProcessId process, RunStep step);

  // Compacting costs as much as is kept, so it waits until as much again has been added.
  bool should_compact() const { return nodes_.size() >= compact_at_; }
  // Keeps the paths that `ends` point to, and renumbers those. Only `living` processes can get more time.
  void compact(std::span<NodeId* const> ends, const std::unordered_set<ProcessId>& living,
               const Snapshot& state);

  // Fills in the steps and the rest.
  RunPath take_path(NodeId end, const Snapshot& state) &&;

  void add_threads_in_use(std::unordered_set<ThreadId>& threads) const;
  void move_stacks(const StackMove& move);

 private:
  using NameId = Id<struct ProgramNameTag>;
  static constexpr std::size_t kLeastGrowth = 4096;

  // Of one process, or else a pool of ended ones with one name.
  struct Node {
    NodeId before;  // always earlier in `nodes_`
    ProcessId process;
    NameId pool;
    std::uint32_t pooled = 0;  // the number of processes in the pool that are not earlier on its path too
    RunStep step;
  };

  void sum_stretches(std::span<NodeId* const> ends);
  void pool_shortest(const std::unordered_set<ProcessId>& living, const Snapshot& state);
  bool is_on_path(NodeId node, NodeId end) const;
  NameId name_id(const std::string& name);

  std::vector<Node> nodes_;
  std::vector<std::string> names_;
  std::size_t compact_at_ = kLeastGrowth;
};

}  // namespace rsvp
