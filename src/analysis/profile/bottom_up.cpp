#include "analysis/profile/bottom_up.h"

#include <algorithm>
#include <map>
#include <queue>
#include <utility>

namespace rsvp {
namespace {

constexpr std::size_t kMostBottomUpSteps = 8'000'000;

class TreeInverter {
 public:
  TreeInverter(const CallTree& top_down, const CallTree* baseline)
      : top_down_(top_down), baseline_(baseline) {
    result_.tree.nodes.front().total = top_down.root().total;
    result_.before.push_back(baseline != nullptr ? baseline->root().total : Tally{});
    walks_.emplace_back();
    start_walks(top_down, false);
    if (baseline != nullptr) start_walks(*baseline, true);
    pending_.push({CallTree::kRoot});
  }

  BottomUpTree invert(std::size_t most_nodes) && {
    for (std::size_t done = 0, steps = 0;
         !pending_.empty() && done < most_nodes && steps < kMostBottomUpSteps; ++done) {
      const RankedNode next = pending_.top();
      pending_.pop();
      steps += walks_[next.node.value].size();
      add_callers(next);
    }
    return std::move(result_);
  }

 private:
  // The own tally of one top-down node, on its way from there to the root.
  struct Walk {
    NodeId from;
    NodeId at;
    bool is_baseline = false;
  };
  struct Caller {
    FunctionId function;
    Tally total;
    Tally before;
    std::vector<Walk> walks;
  };

  void start_walks(const CallTree& tree, bool is_baseline) {
    for (std::size_t i = 0; i < tree.nodes.size(); ++i) {
      if (tree.nodes[i].self.weight > 0)
        walks_.front().push_back({NodeId::at(i), NodeId::at(i), is_baseline});
    }
  }

  void add_callers(const RankedNode& callee) {
    std::vector<CallNode>& nodes = result_.tree.nodes;
    std::map<FunctionId, Caller> by_function;
    for (const Walk& walk : std::exchange(walks_[callee.node.value], {})) {
      const CallTree& tree = walk.is_baseline ? *baseline_ : top_down_;
      const Tally& own = tree[walk.from].self;
      if (walk.at == CallTree::kRoot) {
        if (!walk.is_baseline) nodes[callee.node.value].self += own;
        continue;
      }
      Caller& caller = by_function[tree[walk.at].function];
      caller.function = tree[walk.at].function;
      (walk.is_baseline ? caller.before : caller.total) += own;
      caller.walks.push_back({walk.from, tree[walk.at].parent, walk.is_baseline});
    }

    std::vector<Caller> callers;
    for (auto& [function, caller] : by_function) {
      if (caller.total.weight > 0) callers.push_back(std::move(caller));
    }
    std::ranges::stable_sort(callers, std::greater{},
                             [](const Caller& caller) { return caller.total.weight; });
    NodeId previous;
    for (Caller& caller : callers) {
      const NodeId id = NodeId::at(nodes.size());
      nodes.push_back({.function = caller.function, .parent = callee.node, .total = caller.total});
      (previous ? nodes[previous.value].next_sibling : nodes[callee.node.value].first_child) = id;
      previous = id;
      result_.before.push_back(caller.before);
      walks_.push_back(std::move(caller.walks));
      pending_.push(RankedNode::of(result_.tree, id, callee.depth + 1));
    }
  }

  const CallTree& top_down_;
  const CallTree* baseline_;
  BottomUpTree result_;
  std::vector<std::vector<Walk>> walks_;  // by NodeId; emptied once the node has its callers
  std::priority_queue<RankedNode> pending_;
};

}  // namespace

RankedNode RankedNode::of(const CallTree& tree, NodeId node, unsigned depth) {
  constexpr double kDepthThatQuartersPriority = 64;
  const double penalty = kDepthThatQuartersPriority + depth;
  return {node, depth, static_cast<double>(tree[node].total.weight) / (penalty * penalty)};
}

BottomUpTree bottom_up_tree(const CallTree& top_down, const CallTree* baseline, std::size_t most_nodes) {
  return TreeInverter(top_down, baseline).invert(most_nodes);
}

}  // namespace rsvp
