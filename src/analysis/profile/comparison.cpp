#include "analysis/profile/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "analysis/history/shown_stacks.h"
#include "analysis/profile/function_identity.h"

namespace rsvp {
namespace {

// In standard deviations. Hundreds of functions are tested at once, so 2 would pass dozens by chance.
constexpr double kSignificantDeviations = 3;

// Applies the query's thread filter to the baseline. Threads match by tid and name, or else by name alone.
void follow_threads(const Snapshot& snapshot, const Query& query, const Snapshot& baseline, Query& asked) {
  if (!query.only_thread && query.excluded_threads.empty()) {
    asked.threads = query.threads;
    return;
  }
  const Query by_thread{
      .threads = query.threads, .only_thread = query.only_thread, .excluded_threads = query.excluded_threads};
  std::map<std::pair<Tid, std::string_view>, bool> itself;
  std::map<std::string_view, bool> any_namesake;
  for (const Thread& thread : snapshot.threads) {
    const bool is_included = includes(snapshot, by_thread, thread);
    itself[{thread.tid, thread.name}] = is_included;
    any_namesake[thread.name] |= is_included;
  }
  const auto is_included = [&](const Thread& thread) {
    if (const auto found = itself.find({thread.tid, thread.name}); found != itself.end())
      return found->second;
    const auto found = any_namesake.find(thread.name);
    return found != any_namesake.end()
               ? found->second
               : !query.only_thread && includes(baseline, {.threads = query.threads}, thread);
  };
  for (const Thread& thread : baseline.threads) {
    if (!is_included(thread)) asked.excluded_threads.push_back(thread.id);
  }
}

// A pid that the baseline lacks stands for the name of its process.
std::vector<std::string> names_in_baseline(const Snapshot& snapshot, std::vector<std::string> names_or_pids,
                                           const Snapshot& baseline) {
  for (std::string& word : names_or_pids) {
    const auto is_meant = [&](const ProcessRecord& process) { return matches(process, word); };
    if (std::ranges::any_of(baseline.processes, is_meant)) continue;
    if (const auto process = std::ranges::find_if(snapshot.processes, is_meant);
        process != snapshot.processes.end())
      word = (*process).name;
  }
  return names_or_pids;
}

Profile baseline_profile(Snapshot snapshot, const Query& query) {
  show_interpreter(snapshot, query.with_interpreter_frames);
  return make_profile(snapshot, query);
}

Query baseline_query(const Snapshot& snapshot, const Query& query, const PinnedProfile& pinned) {
  Query asked = pinned.query;
  if (pinned.follows_threads) {
    follow_threads(snapshot, query, pinned.snapshot, asked);
    asked.processes = names_in_baseline(snapshot, query.processes, pinned.snapshot);
    asked.excluded_processes = names_in_baseline(snapshot, query.excluded_processes, pinned.snapshot);
  }
  asked.mode = query.mode;
  // A thread that is asked for is shown even if it is idle.
  asked.with_idle_threads =
      query.with_idle_threads || (pinned.follows_threads && (query.only_thread || !query.threads.empty()));
  asked.merges_libraries = query.merges_libraries;
  asked.only_own_code = query.only_own_code;
  asked.collapses_recursion = query.collapses_recursion;
  asked.with_kernel_frames = query.with_kernel_frames;
  asked.with_interpreter_frames = query.with_interpreter_frames;
  asked.merged.clear();
  asked.merged_names = query.merged_names;
  for (const FunctionId function : query.merged) {
    if (function.value < snapshot.functions.size())
      asked.merged_names.push_back(snapshot[function].full_name);
  }
  return asked;
}

}  // namespace

std::string difference_text(const Change& change) {
  const double points = change.difference() * 100;
  return std::abs(points) < 0.05 ? "0.0" : fmt::format("{:+.1f}", points);
}

const FunctionChange* Comparison::change_of(FunctionId function) const {
  const auto index = index_of.find(function);
  return index == index_of.end() ? nullptr : &functions[index->second];
}

Tally total_for_noise(const Profile& profile) {
  // Blocks weigh differently, so they count as the number of equal samples that would be as exact.
  if (measure_of(profile.mode).is_of_blocks) {
    const auto bytes = static_cast<double>(profile.total.weight);
    const double equal = std::min(bytes * bytes / std::max(profile.blocks.variance, 1.0), bytes);
    return {static_cast<std::uint64_t>(std::ceil(equal)), profile.total.weight};
  }
  return {measure_of(profile.mode).is_time() ? profile.total.samples : profile.stacks_taken,
          profile.total.weight};
}

Change change_between(const Tally& before, const Tally& before_total, const Tally& now,
                      const Tally& now_total) {
  Change change{before.share_of(before_total), now.share_of(now_total)};
  if (before_total.samples == 0 || now_total.samples == 0) return change;
  const auto first = static_cast<double>(before_total.samples);
  const auto second = static_cast<double>(now_total.samples);
  const double pooled = (change.before * first + change.now * second) / (first + second);
  const double spread = 1 / first + 1 / second;
  // A two-proportion z-test. The continuity correction allows half a sample on each side.
  change.is_noise = std::abs(change.difference()) - spread / 2 <=
                    kSignificantDeviations * std::sqrt(std::max(0.0, pooled * (1 - pooled)) * spread);
  return change;
}

Comparison compare(const Snapshot& snapshot, const Query& query, const Profile& profile,
                   const PinnedProfile& pinned, const Comparison* earlier) {
  Comparison comparison{.label = pinned.label, .baseline_query = baseline_query(snapshot, query, pinned)};
  comparison.baseline =
      earlier != nullptr && earlier->baseline_query == comparison.baseline_query
          ? earlier->baseline
          : std::make_shared<const Profile>(baseline_profile(pinned.snapshot, comparison.baseline_query));
  const Profile& baseline = *comparison.baseline;
  comparison.baseline_total = baseline.total;
  comparison.baseline_for_noise = total_for_noise(baseline);

  struct Pair {
    FunctionChange row;
    FunctionTally before;
    FunctionTally now;
  };
  std::vector<Pair> pairs;
  const FunctionIdentities identities(snapshot, pinned.snapshot);
  std::unordered_map<FunctionIdentity, std::size_t, IdentityHash> places;
  const auto add = [&](const Snapshot& source, const FunctionTally& tally,
                       FunctionTally Pair::* side) -> FunctionChange& {
    const auto [place, is_new] = places.try_emplace(identities.of(source, tally.function), pairs.size());
    if (is_new) pairs.push_back({{{}, source[tally.function].name, source.module_name_of(tally.function)}});
    Pair& pair = pairs[place->second];
    (pair.*side).self += tally.self;
    (pair.*side).total += tally.total;
    return pair.row;
  };
  for (const FunctionTally& tally : profile.functions) {
    FunctionId& function = add(snapshot, tally, &Pair::now).function;
    if (!function) function = tally.function;
  }
  std::vector<FunctionId> newer_id(pinned.snapshot.functions.size());
  for (const FunctionTally& tally : baseline.functions)
    newer_id[tally.function.value] = add(pinned.snapshot, tally, &Pair::before).function;
  comparison.baseline_tree = baseline.tree;
  for (CallNode& node : comparison.baseline_tree.nodes) {
    if (node.function) node.function = newer_id[node.function.value];
  }

  const auto change = [&](const Tally& before, const Tally& now) {
    return change_between(before, comparison.baseline_for_noise, now, total_for_noise(profile));
  };
  comparison.functions.reserve(pairs.size());
  for (Pair& pair : pairs) {
    pair.row.self = change(pair.before.self, pair.now.self);
    pair.row.total = change(pair.before.total, pair.now.total);
    comparison.functions.push_back(std::move(pair.row));
  }
  std::ranges::stable_sort(comparison.functions, {}, [](const FunctionChange& row) {
    const Change& ranked = row.self.is_noise && !row.total.is_noise ? row.total : row.self;
    return std::tuple(row.self.is_noise, ranked.is_noise, -std::abs(ranked.difference()));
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
