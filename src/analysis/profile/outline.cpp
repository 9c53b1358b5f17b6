#include "analysis/profile/outline.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace rsvp {
namespace {

// Deeper nodes rank a little lower than shallow ones with the same samples.
constexpr double kInterestPerLevel = 0.8;

// Picks nodes, each after its parent and its heavier siblings, until the rows are used up.
std::unordered_set<NodeId> choose_shown(const CallTree& tree, NodeId top, OutlineLimits limits) {
  struct Candidate {
    double interest;
    double level_factor;
    NodeId node;
    bool operator<(const Candidate& other) const { return interest < other.interest; }
  };
  std::priority_queue<Candidate> candidates;
  const auto offer = [&](NodeId node, double level_factor) {
    if (!node) return;
    const double share = tree[node].total.share_of(tree[top].total);
    if (share >= limits.min_share) candidates.push({share * level_factor, level_factor, node});
  };

  std::unordered_set<NodeId> shown;
  std::size_t rows = 0;
  for (offer(tree[top].first_child, 1); !candidates.empty();) {
    const Candidate best = candidates.top();
    candidates.pop();
    const CallNode& node = tree[best.node];
    // A node takes over the summary row of its lighter siblings, which then need a new one.
    const bool is_first = tree[node.parent].first_child == best.node;
    const std::size_t needed = (is_first ? 1U : 0U) + (node.next_sibling ? 1U : 0U);
    if (rows + needed > limits.max_rows) continue;
    rows += needed;
    shown.insert(best.node);
    offer(node.first_child, best.level_factor * kInterestPerLevel);
    offer(node.next_sibling, best.level_factor);
  }
  return shown;
}

// Shows the node, its ancestors, and the heavier siblings of each.
void show_way_to(const CallTree& tree, NodeId node, std::unordered_set<NodeId>& shown) {
  for (; node && tree[node].parent; node = tree[node].parent) {
    for (NodeId sibling = tree[tree[node].parent].first_child; sibling != node;
         sibling = tree[sibling].next_sibling)
      shown.insert(sibling);
    shown.insert(node);
  }
}

}  // namespace

std::vector<OutlineRow> outline(const CallTree& tree, OutlineLimits limits, const OutlineChoices& choices) {
  constexpr std::size_t kLeastUnfoldedRows = 6;
  const std::unordered_set<NodeId> by_itself = choose_shown(tree, CallTree::kRoot, limits);
  std::unordered_set<NodeId> shown = by_itself;
  show_way_to(tree, choices.kept, shown);
  const auto open = [&](NodeId node, std::size_t rows) {
    shown.merge(choose_shown(tree, node, {limits.min_share, rows}));
    if (tree[node].first_child) shown.insert(tree[node].first_child);
  };
  std::size_t rows_below = choices.rows_below;
  struct Pending {
    NodeId node;
    std::string indent;
  };
  std::vector<Pending> pending;
  if (shown.contains(tree.root().first_child)) pending.push_back({tree.root().first_child, ""});

  std::vector<OutlineRow> rows;
  while (!pending.empty()) {
    const Pending next = std::move(pending.back());
    pending.pop_back();
    const CallNode& node = tree[next.node];
    const CallNode& parent = tree[node.parent];
    // A single remaining sibling is shown by name, since a summary would take a row too.
    if (!shown.contains(next.node) && node.next_sibling && !choices.widened.contains(node.parent)) {
      OutlineRow& rest = rows.emplace_back(OutlineRow{.branches = next.indent + "└ ", .node = next.node});
      for (NodeId sibling = next.node; sibling; sibling = tree[sibling].next_sibling) {
        ++rest.hidden;
        rest.self += tree[sibling].self;
        rest.total += tree[sibling].total;
      }
      continue;
    }

    const bool only_child = parent.first_child == next.node && !node.next_sibling;
    const bool is_folded = choices.folded.contains(next.node);
    const bool continues_below =
        rows_below > 0 && pending.empty() && !node.next_sibling && !by_itself.contains(node.first_child);
    if (continues_below) open(next.node, std::exchange(rows_below, 0));
    if (choices.unfolded.contains(next.node))
      open(next.node, std::max(kLeastUnfoldedRows, limits.max_rows / 2));
    const bool opens = !is_folded && shown.contains(node.first_child);
    const char* branch = node.next_sibling ? "├ " : "└ ";
    const char* below = node.next_sibling ? "│ " : "  ";
    rows.push_back({.branches = next.indent + (only_child ? "" : branch),
                    .function = node.function,
                    .self = node.self,
                    .total = node.total,
                    .has_all_of_parent = node.total == parent.total,
                    .cut = node.first_child && !opens,
                    .node = next.node,
                    .opens_by_itself = continues_below || by_itself.contains(node.first_child)});
    if (node.next_sibling) pending.push_back({node.next_sibling, next.indent});
    if (opens) pending.push_back({node.first_child, next.indent + (only_child ? "" : below)});
  }
  return rows;
}

}  // namespace rsvp
