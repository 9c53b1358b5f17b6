#include "analysis/paths/step_tree.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace rsvp {
namespace {

constexpr std::size_t kMostEndedProcessesApart = 512;
constexpr std::size_t kMostPoolNames = 256;
constexpr std::string_view kOtherPrograms = "[other programs]";

}  // namespace

StepTree::NodeId StepTree::extend(NodeId before, ProcessId process, RunStep step) {
  nodes_.push_back({.before = before, .process = process, .step = std::move(step)});
  return NodeId::at(nodes_.size() - 1);
}

void StepTree::compact(std::span<NodeId* const> ends, const std::unordered_set<ProcessId>& living,
                       const Snapshot& state) {
  sum_stretches(ends);
  pool_shortest(living, state);
  sum_stretches(ends);
  compact_at_ = 2 * (nodes_.size() + ends.size()) + kLeastGrowth;
}

void StepTree::sum_stretches(std::span<NodeId* const> ends) {
  // A stretch ends at a node with two uses or more. The end of a path counts as two.
  std::vector<std::uint32_t> uses(nodes_.size());
  for (const NodeId* end : ends) {
    if (*end) uses[end->value] += 2;
  }
  for (std::size_t i = nodes_.size(); i-- > 0;) {
    if (uses[i] > 0 && nodes_[i].before) ++uses[nodes_[i].before.value];
  }

  std::vector<Node> kept;
  std::vector<NodeId> moved(nodes_.size());
  for (std::size_t last = 0; last < nodes_.size(); ++last) {
    if (uses[last] < 2) continue;
    std::map<std::pair<ProcessId, NameId>, Node*> sums;
    NodeId at = NodeId::at(last);
    do {
      Node& node = nodes_[at.value];
      if (const auto [sum, is_new] = sums.try_emplace({node.process, node.pool}, &node); !is_new) {
        sum->second->step.add(node.step);
        sum->second->pooled += node.pooled;
      }
      at = node.before;
    } while (at && uses[at.value] < 2);
    NodeId before = at ? moved[at.value] : NodeId{};
    for (const auto& [key, sum] : sums) {
      kept.push_back(std::move(*sum));
      kept.back().before = std::exchange(before, NodeId::at(kept.size() - 1));
    }
    moved[last] = before;
  }
  nodes_ = std::move(kept);
  for (NodeId* end : ends) {
    if (*end) *end = moved[end->value];
  }
}

// All nodes of a process are pooled or none, so that a step which is listed is whole.
void StepTree::pool_shortest(const std::unordered_set<ProcessId>& living, const Snapshot& state) {
  struct Ended {
    Duration time{};
    std::vector<NodeId> nodes;
  };
  std::unordered_map<ProcessId, Ended> by_process;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (!nodes_[i].process || living.contains(nodes_[i].process)) continue;
    Ended& process = by_process[nodes_[i].process];
    process.time += nodes_[i].step.length();
    process.nodes.push_back(NodeId::at(i));
  }
  if (by_process.size() <= kMostEndedProcessesApart) return;
  std::vector<Ended> ended;
  ended.reserve(by_process.size());
  for (auto& [id, process] : by_process) ended.push_back(std::move(process));
  std::ranges::sort(ended, {}, [](const Ended& each) { return std::pair(-each.time, each.nodes.front()); });

  for (const Ended& process : std::span(ended).subspan(kMostEndedProcessesApart)) {
    const NameId name = name_id(program_name(state, nodes_[process.nodes.front().value].step.thread));
    for (auto id = process.nodes.begin(); id != process.nodes.end(); ++id) {
      const bool is_counted =
          std::any_of(process.nodes.begin(), id, [&](NodeId earlier) { return is_on_path(earlier, *id); });
      Node& node = nodes_[id->value];
      node.process = {};
      node.pool = name;
      node.pooled = is_counted ? 0 : 1;
      node.step.thread = {};
    }
  }
}

bool StepTree::is_on_path(NodeId node, NodeId end) const {
  while (end && end > node) end = nodes_[end.value].before;
  return end == node;
}

StepTree::NameId StepTree::name_id(const std::string& name) {
  auto known = std::ranges::find(names_, name);
  if (known == names_.end() && names_.size() < kMostPoolNames) known = names_.insert(known, name);
  if (known == names_.end()) {
    if (names_.size() == kMostPoolNames) names_.emplace_back(kOtherPrograms);
    return NameId::at(kMostPoolNames);
  }
  return NameId::at(static_cast<std::size_t>(known - names_.begin()));
}

RunPath StepTree::take_path(NodeId end, const Snapshot& state) && {
  compact(std::array{&end}, {}, state);
  RunPath path;
  for (Node& node : nodes_) {
    if (node.pool) {
      path.rest.push_back({names_[node.pool.value], node.pooled, std::move(node.step)});
    } else {
      path.steps.push_back(std::move(node.step));
    }
  }
  std::ranges::stable_sort(path.steps, {}, &RunStep::begin);
  return path;
}

void StepTree::add_threads_in_use(std::unordered_set<ThreadId>& threads) const {
  for (const Node& node : nodes_) add_threads_of(node.step, threads);
}

void StepTree::move_stacks(const StackMove& move) {
  for (Node& node : nodes_) node.step.move_stacks(move);
}

}  // namespace rsvp
