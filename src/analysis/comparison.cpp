#include "analysis/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace rsvp {
namespace {

// Hundreds of functions are looked at together, so two would let dozens through by chance.
constexpr double kTellingDeviations = 3;

// A rebuilt or renamed executable is still the same program.
std::pair<std::string, std::string> identity_of(const Snapshot& snapshot, FunctionId function) {
  const ModuleId module = snapshot[function].module;
  const bool is_main = module && snapshot[module].path == snapshot.target.path;
  return {snapshot[function].full_name, is_main ? "" : snapshot.module_name_of(function)};
}

Query baseline_query(const Snapshot& snapshot, const Query& query, const PinnedProfile& pinned) {
  Query asked = pinned.query;
  asked.mode = query.mode;
  asked.with_idle_threads = query.with_idle_threads;
  asked.merges_libraries = query.merges_libraries;
  asked.collapses_recursion = query.collapses_recursion;
  asked.with_kernel_frames = query.with_kernel_frames;
  asked.merged.clear();
  asked.merged_names = query.merged_names;
  for (const FunctionId function : query.merged) {
    if (function.value < snapshot.functions.size())
      asked.merged_names.push_back(snapshot[function].full_name);
  }
  return asked;
}

CallTree translated(const CallTree& tree, const std::unordered_map<FunctionId, FunctionId>& newer_id) {
  CallTreeBuilder builder;
  std::vector<NodeId> moved(tree.nodes.size(), CallTree::kRoot);
  for (std::size_t i = 1; i < tree.nodes.size(); ++i) {
    const CallNode& node = tree.nodes[i];
    moved[i] = builder.child(moved[node.parent.value], newer_id.at(node.function));
    builder.add_self(moved[i], node.self);
  }
  return std::move(builder).finish();
}

}  // namespace

Tally total_for_noise(const Profile& profile) {
  return {profile.mode == Mode::Memory ? profile.stacks_taken : profile.total.samples, profile.total.time};
}

Change change_between(const Tally& before, const Tally& before_total, const Tally& now,
                      const Tally& now_total) {
  Change change{before.share_of(before_total), now.share_of(now_total)};
  if (before_total.samples == 0 || now_total.samples == 0) return change;
  const auto first = static_cast<double>(before_total.samples);
  const auto second = static_cast<double>(now_total.samples);
  const double pooled = (change.before * first + change.now * second) / (first + second);
  const double spread = 1 / first + 1 / second;
  // Half a sample on either side is rounding.
  change.is_noise = std::abs(change.difference()) - spread / 2 <=
                    kTellingDeviations * std::sqrt(std::max(0.0, pooled * (1 - pooled)) * spread);
  return change;
}

Comparison compare(const Snapshot& snapshot, const Query& query, const Profile& profile,
                   const PinnedProfile& pinned) {
  const Profile baseline = make_profile(pinned.snapshot, baseline_query(snapshot, query, pinned));
  struct Pair {
    FunctionChange row;
    FunctionTally before;
    FunctionTally now;
  };
  std::map<std::pair<std::string, std::string>, Pair> pairs;
  const auto add = [&](const Snapshot& source, const FunctionTally& tally,
                       FunctionTally Pair::* side) -> Pair& {
    const auto [entry, is_new] = pairs.try_emplace(identity_of(source, tally.function));
    if (is_new) entry->second.row = {{}, source[tally.function].name, source.module_name_of(tally.function)};
    (entry->second.*side).self += tally.self;
    (entry->second.*side).total += tally.total;
    return entry->second;
  };
  for (const FunctionTally& tally : profile.functions) {
    FunctionId& function = add(snapshot, tally, &Pair::now).row.function;
    if (!function) function = tally.function;
  }
  std::unordered_map<FunctionId, FunctionId> newer_id;
  for (const FunctionTally& tally : baseline.functions)
    newer_id[tally.function] = add(pinned.snapshot, tally, &Pair::before).row.function;

  Comparison comparison{.label = pinned.label,
                        .baseline_total = baseline.total,
                        .baseline_for_noise = total_for_noise(baseline),
                        .baseline_tree = translated(baseline.tree, newer_id)};
  for (auto& [identity, pair] : pairs) {
    pair.row.self =
        change_between(pair.before.self, total_for_noise(baseline), pair.now.self, total_for_noise(profile));
    pair.row.total = change_between(pair.before.total, total_for_noise(baseline), pair.now.total,
                                    total_for_noise(profile));
    comparison.functions.push_back(std::move(pair.row));
  }
  std::ranges::stable_sort(comparison.functions, {}, [](const FunctionChange& row) {
    return std::pair(row.self.is_noise, -std::abs(row.self.difference()));
  });
  for (std::size_t i = 0; i < comparison.functions.size(); ++i) {
    if (const FunctionId function = comparison.functions[i].function) comparison.index_of[function] = i;
  }
  return comparison;
}

std::vector<Change> node_changes(const CallTree& before, const Tally& before_total, const CallTree& now,
                                 const Tally& now_total) {
  FlatIndex<NodeId> children;
  for (std::size_t i = 1; i < before.nodes.size(); ++i)
    children.find_or_insert(pair_key(before.nodes[i].parent.value, before.nodes[i].function.value),
                            [i] { return NodeId::at(i); });
  std::vector<NodeId> match(now.nodes.size());
  std::vector<Change> changes;
  changes.reserve(now.nodes.size());
  for (std::size_t i = 0; i < now.nodes.size(); ++i) {
    const CallNode& node = now.nodes[i];
    if (!node.parent) {
      match[i] = CallTree::kRoot;
    } else if (const NodeId parent = match[node.parent.value]) {
      if (const NodeId* found = children.find(pair_key(parent.value, node.function.value))) match[i] = *found;
    }
    changes.push_back(
        change_between(match[i] ? before[match[i]].total : Tally{}, before_total, node.total, now_total));
  }
  return changes;
}

}  // namespace rsvp
