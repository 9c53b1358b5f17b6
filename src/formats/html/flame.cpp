#include <queue>
#include <unordered_map>

#include "analysis/profile/outline.h"
#include "analysis/wording/wording.h"
#include "formats/html/parts.h"
#include "formats/json/json_parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kMostFlames = 20'000;
constexpr std::size_t kMostFullNames = 2'000;
constexpr double kDepthThatQuartersPriority = 64;
constexpr OutlineLimits kCallTreeLimits{.min_share = 0.01, .max_rows = 80};

// The nodes to draw, each after its parent. Priority is weight discounted by depth, so that a few deep
// recursions cannot use up the limit.
std::vector<NodeId> top_nodes(const CallTree& tree) {
  struct Candidate {
    double priority = 0;
    NodeId node;
    unsigned depth = 0;

    bool operator<(const Candidate& other) const {
      return std::pair(priority, other.node) < std::pair(other.priority, node);
    }
  };
  std::priority_queue<Candidate> candidates;
  const auto offer = [&](NodeId node, unsigned depth) {
    const double penalty = kDepthThatQuartersPriority + depth;
    if (node)
      candidates.push({static_cast<double>(tree[node].total.weight) / (penalty * penalty), node, depth});
  };
  std::vector<NodeId> nodes;
  offer(CallTree::kRoot, 0);
  while (!candidates.empty() && nodes.size() < kMostFlames) {
    const Candidate best = candidates.top();
    candidates.pop();
    nodes.push_back(best.node);
    offer(tree[best.node].first_child, best.depth + 1);
    offer(tree[best.node].next_sibling, best.depth);
  }
  return nodes;
}

// What page/flame_tree.js reads.
class FlameData {
 public:
  FlameData(const Report& report, const std::vector<NodeId>& kept)
      : report_(report), tree_(report.profile.tree), is_kept_(tree_.nodes.size()) {
    if (const auto& comparison = report.comparison; comparison && comparison->baseline_total.samples > 0) {
      changes_ = node_changes(comparison->baseline_tree, comparison->baseline_for_noise, tree_,
                              total_for_noise(report.profile));
    }
    for (const NodeId node : kept) {
      is_kept_[node.value] = true;
      if (node != CallTree::kRoot) introduce(tree_[node].function);
    }
    std::size_t depth = 0;
    tree_.walk([&](NodeId node) { enter(node, depth++); }, [&](NodeId node) { leave(node, --depth); });
  }

  bool shows_changes() const { return !changes_.empty(); }
  std::string json() const {
    return Json{{"functions", functions_}, {"texts", texts_}, {"frames", frames_}}.dump();
  }

 private:
  static constexpr std::size_t kEverything = 0;
  static constexpr std::size_t kLeftOut = 1;

  void introduce(FunctionId id) {
    if (!function_index_.try_emplace(id, functions_.size()).second) return;
    const Function& function = report_.snapshot[id];
    const bool adds_full_name = functions_.size() < kMostFullNames && function.full_name != function.name;
    functions_.push_back(Json::array({short_name(function.name), text(report_.snapshot.module_name_of(id)),
                                      adds_full_name ? short_full_name(function) : ""}));
  }

  // Most small frames have the same figures as many others.
  std::size_t text(const std::string& words) {
    const auto [entry, is_new] = text_index_.try_emplace(words, texts_.size());
    if (is_new) texts_.push_back(words);
    return entry->second;
  }

  std::string_view style(NodeId node) const {
    if (shows_changes()) return style_of(changes_[node.value]);
    if (node == CallTree::kRoot) return "other";
    const Snapshot& snapshot = report_.snapshot;
    const Function& function = snapshot[tree_[node].function];
    if (!function.module || function.unnamed) return "other";
    return snapshot.is_program(function.module) ? "program" : "library";
  }

  std::string amount(const Tally& tally) const {
    return fmt::format("{}, {}", percent_text(tally.share_of(report_.profile.total)),
                       counted_units(report_, tally.samples));
  }

  void add(std::size_t depth, std::size_t function, const Tally& total, std::string_view style,
           const std::string& figures) {
    frames_.insert(frames_.end(), {depth, function, static_cast<std::uint64_t>(total.weight),
                                   text(std::string(style)), text(figures)});
  }

  void enter(NodeId id, std::size_t depth) {
    if (!is_kept_[id.value]) return;
    const CallNode& node = tree_[id];
    std::string figures = fmt::format("{}; {} own", amount(node.total), count_text(node.self.samples));
    if (shows_changes()) {
      const Change& change = changes_[id.value];
      figures += fmt::format("; was {}, {} points", percent_text(change.before), points_text(change));
    }
    add(depth, depth == 0 ? kEverything : function_index_.at(node.function), node.total, style(id), figures);
  }

  // What is left out gets a frame, so that it does not pass for the caller's own time.
  void leave(NodeId id, std::size_t depth) {
    if (!is_kept_[id.value]) return;
    Tally rest;
    for (NodeId child = tree_[id].first_child; child; child = tree_[child].next_sibling) {
      if (!is_kept_[child.value]) rest += tree_[child].total;
    }
    if (rest.weight > 0) add(depth + 1, kLeftOut, rest, "left-out", amount(rest));
  }

  const Report& report_;
  const CallTree& tree_;
  std::vector<bool> is_kept_;
  std::vector<Change> changes_;
  Json functions_ =
      Json::array({Json::array({"all", 0, ""}), Json::array({"[left out of this page]", 0, ""})});
  std::unordered_map<FunctionId, std::size_t> function_index_;
  std::vector<std::string> texts_{""};
  std::unordered_map<std::string, std::size_t> text_index_{{"", 0}};
  std::vector<std::uint64_t> frames_;
};

Markup call_tree_rows(const Report& report) {
  Markup rows;
  for (const OutlineRow& row : outline(report.profile.tree, kCallTreeLimits)) {
    rows.add(
        "{:>6}  <i>{}</i>{}{}\n",
        row.has_all_of_parent ? "" : percent_text(row.total.share_of(report.profile.total)), row.branches,
        row.function ? function_name(report.snapshot, row.function) : Markup("<i>{} more</i>", row.hidden),
        row.cut ? " …" : "");
  }
  return Markup("<pre class='tree'>{}</pre>", rows);
}

}  // namespace

Section flame_section(const Report& report) {
  const CallTree& tree = report.profile.tree;
  if (report.profile.total.samples == 0) return {};
  const std::vector<NodeId> kept = top_nodes(tree);
  const FlameData data(report, kept);

  Markup keys = data.shows_changes() ? Markup("{}{}{}", key("grown", "+ larger share"),
                                              key("shrunk", "− smaller"), key("noise", "noise"))
                                     : Markup("{}{}{}", key("program", "the program"),
                                              key("library", "libraries"), key("other", "unnamed"));
  keys += key("narrow", "too narrow");
  Markup body("<div class='flame'><p class='keys'>{}</p>{}</div>\n", keys, Markup::data(data.json()));
  if (kept.size() < tree.nodes.size()) {
    body += note(
        fmt::format("Left out: the {} lightest and deepest of {} frames. Their time is drawn hatched under "
                    "their callers.",
                    count_text(tree.nodes.size() - kept.size()), count_text(tree.nodes.size())));
  }
  body.add("<noscript>{}</noscript>\n", note("The flame graph needs JavaScript."));
  body.add("<details class='call-tree' open><summary>The heaviest paths, as a tree</summary>{}</details>\n",
           call_tree_rows(report));
  return {"flame", "Flame graph", "callers above what they call; a count is " + unit_text(report), body};
}

}  // namespace rsvp::html
