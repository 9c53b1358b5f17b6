#include "analysis/causes/excess_tree.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace rsvp {
namespace {

constexpr Excess::NodeId kExcessRoot{0};

bool belongs_in_tree(const StackWeight& weight) {
  return weight.activity == Activity::Waiting ||
         (weight.activity == Activity::Running && weight.tally.samples > 0);
}

// "autosave > write_chunks > … > deflate > compress".
std::string call_chain_text(std::vector<std::string> names) {
  names.erase(std::unique(names.begin(), names.end()), names.end());
  if (names.size() > 4) names = {names[0], names[1], "…", names.end()[-2], names.back()};
  std::string text;
  for (const std::string& name : names) text += text.empty() ? name : " > " + name;
  return text;
}

}  // namespace

ExcessTree::ExcessTree(const Snapshot& snapshot, const Episode& episode, const TypicalPath& ordinary)
    : snapshot_(snapshot),
      has_ordinary_(ordinary.episodes > 0),
      is_ordinary_brief_(ordinary.time <
                         snapshot.sampling.period / 4 * static_cast<std::int64_t>(ordinary.episodes)) {
  for (const PathStep& step : episode.path) {
    for (const StackWeight& weight : step.weights) {
      if (belongs_in_tree(weight)) times_at(weight).episode += weight.tally;
    }
  }
  for (const StackWeight& weight : ordinary.weights) {
    if (belongs_in_tree(weight))
      times_at(weight).ordinary += weight.tally.time() / static_cast<std::int64_t>(ordinary.episodes);
  }
  for (std::size_t i = nodes_.size(); i-- > 0;) {
    for (std::size_t column = 0; column < 2; ++column) {
      Times& times = nodes_[i].times.at(column);
      times.peak = std::max(times.peak, times.excess());
      if (!nodes_[i].parent) continue;
      Times& above = nodes_[nodes_[i].parent.value].times.at(column);
      above.episode += times.episode;
      above.ordinary += times.ordinary;
      above.peak = std::max(above.peak, times.peak);
    }
  }
}

ExcessTree::Times& ExcessTree::times_at(const StackWeight& weight) {
  std::vector<StackId> unexpanded;
  StackId row = weight.stack;
  for (; row && !node_of_.contains(row); row = snapshot_[row].parent) unexpanded.push_back(row);
  NodeId node = row ? node_of_[row] : kExcessRoot;
  for (; !unexpanded.empty(); unexpanded.pop_back()) {
    const std::vector<SourceFrame>& frames = snapshot_.frames_of(unexpanded.back());
    for (const SourceFrame& frame : frames) {
      node = child(node, frame.function);
      nodes_[node.value].is_inlined = &frame != &frames.front();
    }
    node_of_[unexpanded.back()] = node;
  }
  return nodes_[node.value].times.at(column_of(weight.activity));
}

ExcessTree::NodeId ExcessTree::child(NodeId parent, FunctionId function) {
  for (NodeId id = at(parent).first_child; id; id = at(id).next_sibling) {
    if (at(id).function == function) return id;
  }
  nodes_.push_back({.function = function, .parent = parent, .next_sibling = at(parent).first_child});
  return nodes_[parent.value].first_child = NodeId::at(nodes_.size() - 1);
}

Duration ExcessTree::net_excess(Activity activity) const {
  return at(kExcessRoot).times.at(column_of(activity)).excess();
}

bool ExcessTree::is_part_of(const Excess& excess, const StackWeight& weight) const {
  const auto leaf = node_of_.find(weight.stack);
  if (weight.activity != excess.activity || !belongs_in_tree(weight) || leaf == node_of_.end()) return false;
  return is_below(leaf->second, excess.node);
}

// Also true for the node itself.
bool ExcessTree::is_below(NodeId node, NodeId ancestor) const {
  while (node > ancestor) node = at(node).parent;
  return node == ancestor;
}

// Whether ordinary episodes call this function from elsewhere too, while its caller here is unusual.
bool ExcessTree::is_shared_helper(NodeId node, NodeId caller) const {
  // The ordinary times may rest on a handful of samples.
  const Duration slack = std::max(at(node).times[0].peak, at(node).times[1].peak) / 20;
  if (at(caller).ordinary() > at(node).ordinary() * 3 / 2 + slack) return false;
  for (NodeId other{1}; other.value < nodes_.size(); ++other.value) {
    if (at(other).function != at(node).function || at(other).ordinary() == Duration{}) continue;
    NodeId root = other;
    while (at(root).parent != kExcessRoot) root = at(root).parent;
    if (at(root).function >= kFirstFunction && !is_below(other, caller) && !is_below(caller, other))
      return true;
  }
  return false;
}

std::vector<Excess> ExcessTree::find(Activity activity) const {
  const std::size_t column = column_of(activity);
  if (at(kExcessRoot).times.at(column).peak <= Duration{}) return {};
  NodeId runner_up;
  std::vector<Excess> found{describe(descend(kExcessRoot, column, runner_up), activity)};
  if (NodeId third; runner_up) found.push_back(describe(descend(runner_up, column, third), activity));
  return found;
}

std::array<ExcessTree::NodeId, 2> ExcessTree::greatest_children(NodeId parent, std::size_t column) const {
  const auto peak = [&](NodeId id) { return id ? at(id).times.at(column).peak : Duration{}; };
  std::array<NodeId, 2> best;
  for (NodeId id = at(parent).first_child; id; id = at(id).next_sibling) {
    if (peak(id) > peak(best[1])) best[1] = id;
    if (peak(best[1]) > peak(best[0])) std::swap(best[0], best[1]);
  }
  return best;
}

// Descends while one child holds most of the excess. If the excess splits in a function that explains
// nothing, such as the main loop, the larger part is followed and the next becomes `runner_up`.
ExcessTree::NodeId ExcessTree::descend(NodeId from, std::size_t column, NodeId& runner_up) const {
  const auto peak = [&](NodeId id) { return at(id).times.at(column).peak; };
  Duration whole = peak(from);
  for (NodeId node = from;;) {
    const auto [best, second] = greatest_children(node, column);
    if (!best) return node;
    if (peak(best) < whole * 7 / 10 && peak(best) < peak(node)) {
      const Node& here = at(node);
      const bool says_nothing = !here.function || role_of(node) == FunctionRole::Entry ||
                                at(best).ordinary() < here.ordinary() * 2 / 3;
      if (!says_nothing || peak(best) < whole / 3) return node;
      if (!runner_up) runner_up = second;
      whole = peak(best);
    }
    node = best;
  }
}

// The calls of a chain that are worth naming.
std::vector<ExcessTree::NodeId> ExcessTree::nameable(const std::vector<NodeId>& chain) const {
  const auto with_role = [&](std::span<const NodeId> nodes, FunctionRole role) {
    std::vector<NodeId> found;
    std::ranges::copy_if(nodes, std::back_inserter(found),
                         [&](NodeId id) { return at(id).function >= kFirstFunction && role_of(id) == role; });
    return found;
  };
  std::vector<NodeId> names = with_role(chain, FunctionRole::Named);
  // A lambda is worth naming only for its own time.
  const NodeId innermost = names.empty() ? NodeId{} : names.back();
  std::erase_if(names,
                [&](NodeId id) { return id != innermost && snapshot_.class_of(at(id).function).is_lambda; });
  while (names.size() > 1 && is_shared_helper(names.back(), names.end()[-2])) names.pop_back();
  // A bare address says more than the name of a loop that every frame runs.
  const Duration usual = at(chain.back()).ordinary() * 3 / 2;
  if (names.empty() || at(names.back()).ordinary() > usual) {
    const auto unusual = std::ranges::find_if(chain, [&](NodeId id) { return at(id).ordinary() <= usual; });
    const std::vector<NodeId> unnamed = with_role({unusual, chain.end()}, FunctionRole::Unnamed);
    if (!unnamed.empty()) names.push_back(has_ordinary_ ? unnamed.front() : unnamed.back());
  }
  if (names.empty()) names = with_role(chain, FunctionRole::Entry);
  if (names.empty() && at(chain.back()).function >= kFirstFunction) names = {chain.back()};
  return names;
}

std::vector<CalleeTime> ExcessTree::split_of(NodeId node) const {
  std::vector<CalleeTime> callees;
  Duration sum{};
  const Duration whole = at(node).times[0].excess();
  for (NodeId id = at(node).first_child; id; id = at(id).next_sibling) {
    const Duration excess = at(id).times[0].excess();
    if (role_of(id) != FunctionRole::Named || excess < whole / 20) continue;
    callees.push_back({at(id).function, excess});
    sum += excess;
  }
  std::ranges::stable_sort(callees, std::greater{}, &CalleeTime::time);
  if (sum <= whole / 2 || callees.front().time > whole * 2 / 3) callees.clear();
  return callees;
}

Excess ExcessTree::describe(NodeId node, Activity activity) const {
  const Times& times = at(node).times.at(column_of(activity));
  Excess excess{activity, node, times.excess(), times.episode.samples};
  excess.is_ordinary_place = times.ordinary > Duration{};
  std::vector<NodeId> chain;
  for (NodeId id = node; id != kExcessRoot; id = at(id).parent) chain.push_back(id);
  std::ranges::reverse(chain);
  const std::vector<NodeId> names = chain.empty() ? chain : nameable(chain);
  if (names.empty()) return excess;
  // The time is given under this name, so it includes the helpers below that go unnamed.
  if (const Times& named = at(names.back()).times.at(column_of(activity));
      role_of(names.back()) == FunctionRole::Named && named.excess() > excess.time) {
    excess.node = names.back();
    excess.time = named.excess();
    excess.samples = named.episode.samples;
  }

  // The cause begins where the calls leave those of ordinary episodes. If they never do, or never were among
  // them as on a worker's thread, or if that place is unknown, the innermost calls say the most.
  const Duration usual = at(names.back()).ordinary();
  auto first = std::ranges::find_if(names, [&](NodeId id) { return at(id).ordinary() <= usual * 3 / 2; });
  const bool branches_off = std::ranges::any_of(chain, [&](NodeId id) {
    return at(id).ordinary() > Duration{} && role_of(id) != FunctionRole::Runtime;
  });
  const bool is_new = usual == Duration{} && branches_off && !is_ordinary_brief_;
  if (!is_new && names.end() - first > 2) first = names.end() - 3;

  const auto name = [&](NodeId id) { return keep_end(snapshot_[at(id).function].name, kLongestNameInCause); };
  std::vector<std::string> shown;
  std::transform(first, names.end(), std::back_inserter(shown), name);
  excess.function = at(names.back()).function;
  // What is inlined is often too small to name a group.
  const auto real = std::find_if(names.rbegin(), std::reverse_iterator(first + 1),
                                 [&](NodeId id) { return !at(id).is_inlined; });
  excess.group = at(is_new ? *first : *real).function;
  // For a widely used helper, name its caller too.
  if (shown.size() == 1 && names.size() > 2 && is_shared_helper(first[-1], first[-2]))
    shown.insert(shown.begin(), {name(first[-2]), name(first[-1])});
  excess.place = call_chain_text(shown);
  if (activity == Activity::Running && names.back() == node) excess.split = split_of(node);

  // Add the library call: it shows how a wait blocked, and "main" alone says too little.
  if (activity == Activity::Waiting || role_of(names.back()) == FunctionRole::Entry) {
    const auto call = std::find_if(std::ranges::find(chain, names.back()) + 1, chain.end(), [&](NodeId id) {
      return role_of(id) == FunctionRole::Runtime && !snapshot_.class_of(at(id).function).is_internal;
    });
    if (call != chain.end()) excess.place += " > " + name(*call);
  }
  return excess;
}

}  // namespace rsvp
