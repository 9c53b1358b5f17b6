#include <array>
#include <map>
#include <queue>
#include <unordered_map>
#include <utility>

#include "analysis/profile/bottom_up.h"
#include "analysis/profile/outline.h"
#include "analysis/wording/change_wording.h"
#include "analysis/wording/wording.h"
#include "formats/html/parts.h"
#include "formats/json/json_parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kMostFlames = 20'000;
constexpr std::size_t kMostBottomUpFlames = 10'000;
constexpr std::size_t kMostFullNames = 2'000;
constexpr OutlineLimits kCallTreeLimits{.min_share = 0.01, .max_rows = 80};

// The nodes to draw, each after its parent.
std::vector<NodeId> top_nodes(const CallTree& tree, std::size_t most) {
  std::priority_queue<RankedNode> candidates;
  const auto offer = [&](NodeId node, unsigned depth) {
    if (node) candidates.push(RankedNode::of(tree, node, depth));
  };
  std::vector<NodeId> nodes;
  offer(CallTree::kRoot, 0);
  while (!candidates.empty() && nodes.size() < most) {
    const RankedNode best = candidates.top();
    candidates.pop();
    nodes.push_back(best.node);
    offer(tree[best.node].first_child, best.depth + 1);
    offer(tree[best.node].next_sibling, best.depth);
  }
  return nodes;
}

// One of the two graphs.
struct FlameTree {
  const CallTree& calls;
  std::vector<NodeId> kept;
  std::vector<Change> changes;  // by NodeId; empty without a baseline
  bool is_bottom_up = false;
};

// What page/flame_tree.js reads.
class FlameData {
 public:
  // A weight, and the texts of a style and of figures. Most small frames share theirs with many others.
  using Look = std::array<std::uint64_t, 3>;

  explicit FlameData(const Report& report) : report_(report) {}

  // A depth, a function and a look for each frame, in depth-first order.
  std::vector<std::uint64_t> frames_of(const FlameTree& tree) {
    std::vector<bool> is_kept(tree.calls.nodes.size());
    for (const NodeId node : tree.kept) {
      is_kept[node.value] = true;
      if (node != CallTree::kRoot) introduce(tree.calls[node].function);
    }
    std::size_t depth = 0;
    tree.calls.walk(
        [&](NodeId node) {
          if (is_kept[node.value]) enter(tree, node, depth++);
        },
        [&](NodeId node) {
          if (is_kept[node.value]) leave(tree.calls, is_kept, node, --depth);
        });
    return std::exchange(frames_, {});
  }

  const Json& functions() const { return functions_; }
  const std::vector<Look>& looks() const { return looks_; }
  const std::vector<std::string>& texts() const { return texts_; }

 private:
  static constexpr std::size_t kEverything = 0;
  static constexpr std::size_t kLeftOut = 1;

  void introduce(FunctionId id) {
    if (!function_index_.try_emplace(id, functions_.size()).second) return;
    const Function& function = report_.snapshot[id];
    const bool adds_full_name = functions_.size() < kMostFullNames && function.full_name != function.name;
    functions_.push_back(Json::array({short_name(function.name), text(report_.snapshot.module_name_of(id)),
                                      adds_full_name ? short_full_name(function) : "", id.value}));
  }

  std::size_t text(const std::string& words) {
    const auto [entry, is_new] = text_index_.try_emplace(words, texts_.size());
    if (is_new) texts_.push_back(words);
    return entry->second;
  }

  std::string_view style(const FlameTree& tree, NodeId node) const {
    if (!tree.changes.empty()) return style_of(tree.changes[node.value]);
    if (node == CallTree::kRoot) return "other";
    const Snapshot& snapshot = report_.snapshot;
    const Function& function = snapshot[tree.calls[node].function];
    if (!function.module || function.unnamed) return "other";
    return snapshot.is_program(function.module) ? "program" : "library";
  }

  std::string amount(const Tally& tally) const {
    return fmt::format("{} ({})", percent_text(tally.share_of(report_.profile.total)),
                       counted_units(report_, tally.samples));
  }

  void add(std::size_t depth, std::size_t function, const Tally& total, std::string_view style,
           const std::string& figures) {
    const Look look{static_cast<std::uint64_t>(total.weight), text(std::string(style)), text(figures)};
    const auto [entry, is_new] = look_index_.try_emplace(look, looks_.size());
    if (is_new) looks_.push_back(look);
    frames_.insert(frames_.end(), {depth, function, entry->second});
  }

  void enter(const FlameTree& tree, NodeId id, std::size_t depth) {
    const CallNode& node = tree.calls[id];
    std::string figures = amount(node.total);
    if (depth > 0 && !tree.is_bottom_up)
      figures += fmt::format(", {} in its own code", count_text(report_, node.self));
    if (depth > 0 && tree.is_bottom_up)
      figures += depth == 1 ? " in its own code" : " came through this caller";
    if (depth > 0 && !tree.changes.empty()) {
      const Change& change = tree.changes[id.value];
      figures += fmt::format("; from {}{}, a change of {}", from_to_text(change),
                             report_.comparison->per_text(), marked_difference_text(change));
    }
    add(depth, depth == 0 ? kEverything : function_index_.at(node.function), node.total, style(tree, id),
        figures);
  }

  // What is left out gets a frame, so that the stacks do not seem to end here.
  void leave(const CallTree& calls, const std::vector<bool>& is_kept, NodeId id, std::size_t depth) {
    Tally rest = calls[id].total - calls[id].self;
    for (NodeId child = calls[id].first_child; child; child = calls[child].next_sibling) {
      if (is_kept[child.value]) rest = rest - calls[child].total;
    }
    if (rest.weight > 0) add(depth + 1, kLeftOut, rest, "left-out", amount(rest));
  }

  const Report& report_;
  Json functions_ =
      Json::array({Json::array({"all", 0, ""}), Json::array({"[left out of this page]", 0, ""})});
  std::unordered_map<FunctionId, std::size_t> function_index_;
  std::vector<std::string> texts_{""};
  std::unordered_map<std::string, std::size_t> text_index_{{"", 0}};
  std::vector<Look> looks_;
  std::map<Look, std::size_t> look_index_;
  std::vector<std::uint64_t> frames_;
};

Markup call_tree_rows(const Report& report) {
  Markup rows;
  for (const OutlineRow& row : outline(report.profile.tree, kCallTreeLimits)) {
    rows.add("{:>6}  <i>{}</i>{}{}\n",
             row.has_all_of_parent ? "" : percent_text(row.total.share_of(report.profile.total)),
             row.branches,
             row.function ? function_name(report.snapshot, row.function)
                          : Markup("<i>{}</i>", counted(row.hidden, "more function")),
             row.cut ? " …" : "");
  }
  return Markup("<pre class='tree'>{}</pre>", rows);
}

}  // namespace

Section flame_section(const Report& report) {
  const CallTree& tree = report.profile.tree;
  if (report.profile.total.samples == 0) return {};
  const bool shows_changes = report.comparison && report.comparison->baseline_total.samples > 0;
  const BottomUpTree inverted =
      bottom_up_tree(tree, shows_changes ? &report.comparison->baseline_tree : nullptr, kMostBottomUpFlames);
  FlameTree top_down{tree, top_nodes(tree, kMostFlames)};
  FlameTree bottom_up{inverted.tree, top_nodes(inverted.tree, kMostBottomUpFlames), {}, true};
  if (shows_changes) {
    const Comparison& comparison = *report.comparison;
    top_down.changes = comparison.node_changes(comparison.baseline_tree, tree);
    for (std::size_t i = 0; i < inverted.before.size(); ++i)
      bottom_up.changes.push_back(comparison.change_in(inverted.tree.nodes[i].function, inverted.before[i],
                                                       inverted.tree.nodes[i].total));
  }
  FlameData data(report);
  Json json{{"frames", data.frames_of(top_down)}, {"bottomUpFrames", data.frames_of(bottom_up)}};
  json["functions"] = data.functions();
  json["looks"] = data.looks();
  json["texts"] = data.texts();

  Markup keys = shows_changes ? Markup("{}{}{}", key("grown", "+ more" + report.comparison->per_text()),
                                       key("shrunk", "− less"), key("noise", "within noise"))
                              : Markup("{}{}{}", key("program", "the program"), key("library", "libraries"),
                                       key("other", "unnamed"));
  keys += key("narrow", "too narrow to draw");
  Markup body("<div class='flame'><p class='keys'>{}</p>{}</div>\n", keys, Markup::data(json.dump()));
  if (top_down.kept.size() < tree.nodes.size()) {
    body += note(
        fmt::format("The graph has {} frames, and this page leaves out the {} smallest and deepest. Hatched "
                    "frames stand for them.",
                    count_text(tree.nodes.size()), count_text(tree.nodes.size() - top_down.kept.size())));
  }
  body.add("<noscript>{}</noscript>\n", note("The flame graph needs JavaScript."));
  body.add("<details class='call-tree' open><summary>The heaviest paths, as a tree</summary>{}</details>\n",
           call_tree_rows(report));
  return {"flame", "Flame graph",
          report.query.measure().is_time() ? "a sample stands for " + unit_text(report) : "", body};
}

}  // namespace rsvp::html
