#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/causes/typical_path.h"
#include "analysis/history/snapshot.h"
#include "analysis/paths/step_place.h"

namespace rsvp {

inline constexpr std::size_t kLongestNameInCause = 60;

// A part of the call tree in which an episode spent more time than ordinary ones do.
struct Excess {
  using NodeId = Id<struct ExcessNodeTag>;

  Activity activity = Activity::Running;
  NodeId node;
  Duration time{};
  std::uint64_t samples = 0;
  FunctionId function;            // none if the stacks name nothing
  std::string place;              // "autosave > compress"
  FunctionId group;               // autosave
  std::vector<CalleeTime> split;  // if named callees share most of it; the greatest first
  bool is_ordinary_place = false;
};

// Finds the calls that made an episode slow, by comparing its call tree with that of the mean ordinary one:
//
//                       episode  ordinary  excess
//   main                  71 ms    16 ms    55 ms
//     render               5        5        0
//     update              66       11       55
//       autosave          55        0       55      <- the calls leave the ordinary ones here
//         compress        52        0       52      <- descend() stops here
//
// descend() follows the child that holds most of the excess. describe() then names the calls between the two
// marks: "autosave > compress". Times include callees. Running and waiting time are searched separately.
class ExcessTree {
 public:
  ExcessTree(const Snapshot& snapshot, const Episode& episode, const TypicalPath& ordinary);

  // For Running or Waiting: the greatest first, and at most two.
  std::vector<Excess> find(Activity activity) const;
  // Of all stacks together. It may be negative.
  Duration net_excess(Activity activity) const;
  // For a weight of the episode's path.
  bool is_part_of(const Excess& excess, const StackWeight& weight) const;

 private:
  using NodeId = Excess::NodeId;
  struct Times {
    Tally episode;
    Duration ordinary{};
    Duration peak{};  // the greatest excess here or below, since a saving elsewhere can cancel it out

    Duration excess() const { return episode.time() - ordinary; }
  };
  struct Node {
    FunctionId function;
    NodeId parent;
    NodeId first_child;
    NodeId next_sibling;
    bool is_inlined = false;
    std::array<Times, 2> times;  // running, waiting

    Duration ordinary() const { return times[0].ordinary + times[1].ordinary; }
  };

  static std::size_t column_of(Activity activity) { return activity == Activity::Waiting ? 1 : 0; }
  const Node& at(NodeId id) const { return nodes_[id.value]; }
  FunctionRole role_of(NodeId id) const { return snapshot_.class_of(at(id).function).role; }
  Times& times_at(const StackWeight& weight);
  NodeId child(NodeId parent, FunctionId function);
  std::array<NodeId, 2> greatest_children(NodeId parent, std::size_t column) const;
  NodeId descend(NodeId from, std::size_t column, NodeId& runner_up) const;
  bool is_below(NodeId node, NodeId ancestor) const;
  bool is_shared_helper(NodeId node, NodeId caller) const;
  std::vector<NodeId> nameable(const std::vector<NodeId>& chain) const;
  std::vector<CalleeTime> split_of(NodeId node) const;
  Excess describe(NodeId node, Activity activity) const;

  const Snapshot& snapshot_;
  bool has_ordinary_;
  bool is_ordinary_brief_;      // too brief for its samples to show all of its calls
  std::vector<Node> nodes_{1};  // the root first, and a parent before its children
  std::unordered_map<StackId, NodeId> node_of_;
};

}  // namespace rsvp
