#include "ui/flame/flame_layout.h"

#include <algorithm>
#include <span>
#include <tuple>

namespace rsvp::ui {
namespace {

// The layout goes row by row, and never builds the bottom-up tree, whose size is that of the top-down tree
// times its depth. Instead each frame holds strands: cursors into the call tree. The next row comes from
// moving each strand, to its children top-down or to its parent bottom-up, and grouping them by function.
//
//   call tree            bottom-up rows          strands of each frame
//   main -> a -> x (3)   [       x 5       ]     the x under a, and the x under b
//   main -> b -> x (2)   [   a 3   ][ b 2  ]     one each
//                        [ main 3  ][main 2]     one each, both at main
//
// A frame's total is the sum over its strands. The baseline's tree is walked along with it, into `before`.
// Neighbours narrower than kNarrowestFlame merge into one frame that is not followed, unless they lead to
// the selection. The work is capped by FlameRequest::most_steps.

// The cap below the requested rows, where only the depth is needed.
constexpr std::size_t kMostHiddenSteps = 100'000;

bool is_marked(const std::vector<bool>& marks, FunctionId function) {
  return function.value < marks.size() && marks[function.value];
}

std::size_t deepest_stack(const CallTree& tree) {
  std::vector<std::uint32_t> depths(tree.nodes.size());
  for (std::size_t i = 1; i < depths.size(); ++i) depths[i] = depths[tree.nodes[i].parent.value] + 1;
  return std::ranges::max(depths);
}

// `weighed_at` has the samples: top-down it is `node`, and bottom-up the node where the stacks end.
struct Strand {
  FunctionId function;
  NodeId node;
  NodeId weighed_at;
  bool is_baseline = false;
};

struct FlameBranch {
  FlameFrame frame;
  std::size_t first_strand = 0;
  std::size_t strands = 0;
  bool leads_to_selection = false;
};

struct FlameLevel {
  std::vector<FlameBranch> branches;
  std::vector<Strand> strands;
};

class FlameWalk {
 public:
  FlameWalk(const Snapshot& snapshot, const CallTree& tree, const FlameRequest& request)
      : snapshot_(snapshot), tree_(tree), request_(request) {}

  FlameLayout run() && {
    FlameLevel level = top_level();
    const std::size_t wanted =
        std::max({request_.first_row + request_.rows, request_.selected.size() + 1, request_.descend_to + 1});
    std::size_t limit = request_.most_steps;
    for (; !level.branches.empty() && layout_.steps <= limit; ++row_) {
      if (row_ == wanted) limit = layout_.steps + kMostHiddenSteps;
      FlameLevel below;
      for (FlameBranch& branch : level.branches) split(branch, level, below);
      keep(level);
      level = std::move(below);
    }
    layout_.is_cut = !level.branches.empty() && row_ < wanted;
    layout_.depth = level.branches.empty() ? row_ : std::max(row_, deepest_stack(tree_) + 1);
    return std::move(layout_);
  }

 private:
  const CallTree& tree_of(const Strand& strand) const {
    return strand.is_baseline ? *request_.baseline : tree_;
  }

  FlameLevel top_level() {
    FlameLevel level{.strands = {{.node = CallTree::kRoot}}};
    FlameFrame whole{.width = 1, .total = tree_.root().total};
    if (request_.baseline != nullptr) {
      level.strands.push_back({.node = CallTree::kRoot, .is_baseline = true});
      whole.before = request_.baseline->root().total;
    }
    level.branches.push_back({whole, 0, level.strands.size(), true});
    layout_.links.emplace_back();
    return level;
  }

  void follow(const Strand& strand, std::vector<Strand>& next) const {
    const CallTree& tree = tree_of(strand);
    const auto add = [&](NodeId node, NodeId weighed_at) {
      if (tree[node].function) next.push_back({tree[node].function, node, weighed_at, strand.is_baseline});
    };
    if (!request_.bottom_up) {
      for (NodeId node = tree[strand.node].first_child; node; node = tree[node].next_sibling) add(node, node);
    } else if (strand.node != CallTree::kRoot) {
      add(tree[strand.node].parent, strand.weighed_at);
    } else {
      for (std::size_t i = 1; i < tree.nodes.size(); ++i) {
        if (tree.nodes[i].self != Tally{}) add(NodeId::at(i), NodeId::at(i));
      }
    }
  }

  // Fills `children_` with the frames below one, by name, and appends their strands to `next`.
  void find_children(std::span<const Strand> strands, std::vector<Strand>& next) {
    const std::size_t first = next.size();
    for (const Strand& strand : strands) follow(strand, next);
    layout_.steps += next.size() - first;
    const std::span<Strand> added = std::span(next).subspan(first);
    const auto by_function = [](const Strand& a, const Strand& b) {
      return a.function.value < b.function.value;
    };
    if (!std::is_sorted(added.begin(), added.end(), by_function))
      std::sort(added.begin(), added.end(), by_function);

    children_.clear();
    for (std::size_t i = first; i < next.size(); ++i) {
      const Strand& strand = next[i];
      if (children_.empty() || children_.back().frame.function.value != strand.function.value)
        children_.push_back({{.function = strand.function}, i});
      FlameBranch& child = children_.back();
      const CallNode& weighed = tree_of(strand)[strand.weighed_at];
      (strand.is_baseline ? child.frame.before : child.frame.total) +=
          request_.bottom_up ? weighed.self : weighed.total;
      ++child.strands;
    }
    std::ranges::sort(children_, {}, [&](const FlameBranch& child) {
      return std::tie(snapshot_[child.frame.function].name, child.frame.function);
    });
  }

  FunctionId choose_child() const {
    const FunctionId wanted = row_ < request_.selected.size() ? request_.selected[row_] : FunctionId{};
    if (row_ >= request_.descend_to) return wanted;
    if (row_ < request_.zoom.size()) return request_.zoom[row_];
    const auto best = std::ranges::max_element(children_, {}, [&](const FlameBranch& child) {
      return std::pair(child.frame.function == wanted && child.frame.total != Tally{},
                       child.frame.total.weight);
    });
    return best == children_.end() ? FunctionId{} : best->frame.function;
  }

  void split(FlameBranch& parent, const FlameLevel& level, FlameLevel& below) {
    if (parent.frame.narrow > 0) return;
    find_children(std::span(level.strands).subspan(parent.first_strand, parent.strands), below.strands);
    parent.frame.ends = parent.frame.total;
    for (const FlameBranch& child : children_) parent.frame.ends = parent.frame.ends - child.frame.total;

    selected_child_ = parent.leads_to_selection ? choose_child() : FunctionId{};

    if (row_ < request_.zoom.size()) {
      // The zoomed frame stays even without samples, so that an idle moment does not undo the zoom.
      const FunctionId function = request_.zoom[row_];
      const auto found =
          std::ranges::find(children_, function, [](auto& child) { return child.frame.function; });
      FlameBranch child = found != children_.end() ? *found : FlameBranch{{.function = function}};
      child.frame.width = 1;
      return place(child, parent, below);
    }
    if (row_ == request_.zoom.size()) zoomed_total_ = parent.frame.total;
    double left = parent.frame.left;
    for (FlameBranch& child : children_) {
      if (child.frame.total == Tally{}) continue;
      child.frame.left = left;
      child.frame.width = child.frame.total.share_of(zoomed_total_);
      left += child.frame.width;
      place(child, parent, below);
    }
  }

  void place(FlameBranch child, const FlameBranch& parent, FlameLevel& below) {
    FlameFrame& frame = child.frame;
    frame.is_match = request_.matches != nullptr && is_marked(*request_.matches, frame.function);
    child.leads_to_selection = frame.function == selected_child_;
    if (frame.width >= kNarrowestFlame || child.leads_to_selection) {
      frame.link = static_cast<std::uint32_t>(layout_.links.size());
      layout_.links.push_back({frame.function, parent.frame.link});
      return below.branches.push_back(child);
    }
    if (below.branches.empty() || below.branches.back().frame.narrow == 0 ||
        below.branches.back().frame.link != parent.frame.link) {
      below.branches.push_back({{.link = parent.frame.link, .left = frame.left}});
    }
    FlameFrame& run = below.branches.back().frame;
    ++run.narrow;
    run.is_match = run.is_match || frame.is_match;
    run.width += frame.width;
    run.total += frame.total;
    run.before += frame.before;
  }

  void keep(const FlameLevel& level) {
    if (row_ == request_.zoom.size()) layout_.zoomed = level.branches.front().frame;
    const auto selected = std::ranges::find(level.branches, true, &FlameBranch::leads_to_selection);
    if (selected != level.branches.end()) {
      if (row_ > 0 && !is_asked_for(row_ - 1)) layout_.rows[row_ - 1] = std::vector<FlameFrame>();
      layout_.selected_row = row_;
      layout_.selected = selected->frame;
    }
    if (!is_asked_for(row_) && row_ > layout_.selected_row) return;
    layout_.rows.resize(row_ + 1);
    for (const FlameBranch& branch : level.branches) layout_.rows[row_].push_back(branch.frame);
  }

  bool is_asked_for(std::size_t row) const {
    return row >= request_.first_row && row < request_.first_row + request_.rows;
  }

  const Snapshot& snapshot_;
  const CallTree& tree_;
  const FlameRequest& request_;
  FlameLayout layout_;
  std::size_t row_ = 0;
  Tally zoomed_total_;
  FunctionId selected_child_;
  std::vector<FlameBranch> children_;
};

}  // namespace

FlamePath FlameLayout::path_of(const FlameFrame& frame) const {
  FlamePath path;
  for (std::uint32_t link = frame.link; link != 0; link = links[link].parent)
    path.push_back(links[link].function);
  std::ranges::reverse(path);
  return path;
}

FlameLayout lay_out_flames(const Snapshot& snapshot, const CallTree& tree, const FlameRequest& request) {
  return FlameWalk(snapshot, tree, request).run();
}

FlamePath widest_path(const CallTree& tree, FunctionId function, bool bottom_up) {
  NodeId widest;
  for (std::size_t i = 1; i < tree.nodes.size(); ++i) {
    const CallNode& node = tree.nodes[i];
    if (node.function != function) continue;
    if (bottom_up && node.self != Tally{}) return {function};
    if (!bottom_up && (!widest || node.total.weight > tree[widest].total.weight)) widest = NodeId::at(i);
  }
  FlamePath path;
  for (; widest && widest != CallTree::kRoot; widest = tree[widest].parent)
    path.push_back(tree[widest].function);
  std::ranges::reverse(path);
  return path;
}

Tally matched_tally(const CallTree& tree, const std::vector<bool>& matches) {
  Tally matched;
  std::vector<bool> has_match(tree.nodes.size());
  for (std::size_t i = 1; i < tree.nodes.size(); ++i) {
    const CallNode& node = tree.nodes[i];
    has_match[i] = has_match[node.parent.value] || is_marked(matches, node.function);
    if (has_match[i]) matched += node.self;
  }
  return matched;
}

}  // namespace rsvp::ui
