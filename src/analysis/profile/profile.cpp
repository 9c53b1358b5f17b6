#include "analysis/profile/profile.h"

#include <algorithm>

#include "analysis/profile/selection.h"

namespace rsvp {
namespace {

std::vector<bool> merged_functions(const Snapshot& snapshot, const Query& query) {
  std::vector<bool> merged(snapshot.functions.size());
  for (const FunctionId function : query.merged) {
    if (function.value < merged.size()) merged[function.value] = true;
  }
  for (const std::string& name : query.merged_names) {
    for (std::size_t i = 0; i < merged.size(); ++i)
      merged[i] = merged[i] || matches(snapshot.functions[i], name);
  }
  if (query.merges_libraries) {
    for (std::size_t i = 0; i < merged.size(); ++i) {
      const ModuleId module = snapshot.functions[i].module;
      merged[i] = merged[i] || (module && !snapshot.is_program(module));
    }
  }
  return merged;
}

// A wait is in pthread_cond_wait, rather than in the helper that debug data shows inlined there.
std::span<const SourceFrame> frames_at(const Snapshot& snapshot, LocationId location, Mode mode) {
  const std::span frames(snapshot[location].frames);
  return measure_of(mode).has_waits && snapshot.class_of(location).is_in_c_library ? frames.first(1) : frames;
}

// Marks the rows that the stacks pass through.
std::vector<std::uint8_t> rows_in_use(const Snapshot& snapshot, const std::vector<StackTally>& stacks) {
  std::vector<std::uint8_t> is_used(snapshot.stacks.size());
  for (const StackTally& counted : stacks) {
    for (StackId row = counted.stack; row && std::exchange(is_used[row.value], 1) == 0;)
      row = snapshot[row].parent;
  }
  return is_used;
}

// Expands each stack row into functions once, however many stacks share it.
void build_tree(const Snapshot& snapshot, Profile& profile) {
  CallTreeBuilder builder;
  // A function directly under a placeholder has no known caller to merge into, so it is kept like a root.
  NodeId incomplete;
  NodeId trimmed;
  const auto expand = [&](NodeId node, LocationId location) {
    for (const SourceFrame& frame : frames_at(snapshot, location, profile.mode)) {
      const bool is_root = node == CallTree::kRoot || node == incomplete || node == trimmed;
      if (is_root || !profile.merged[frame.function.value]) node = builder.child(node, frame.function);
      if (frame.function == kIncompleteFunction) incomplete = node;
      if (frame.function == kTrimmedFunction) trimmed = node;
    }
    return node;
  };
  // In the table's own order, which misses the cache less than hopping from stack to stack.
  const std::vector<std::uint8_t> is_used = rows_in_use(snapshot, profile.stacks);
  std::vector<NodeId> node_of(is_used.size());
  builder.reserve(2 * static_cast<std::size_t>(std::ranges::count(is_used, 1)));
  for (auto used = is_used.begin(); (used = std::find(used, is_used.end(), 1)) != is_used.end(); ++used) {
    const StackId id = StackId::at(static_cast<std::size_t>(used - is_used.begin()));
    const StackRow& row = snapshot[id];
    node_of[id.value] = expand(row.parent ? node_of[row.parent.value] : CallTree::kRoot, row.location);
  }
  for (StackTally& counted : profile.stacks) {
    counted.node = counted.stack ? node_of[counted.stack.value] : CallTree::kRoot;
    builder.add_self(counted.node, counted.tally);
  }
  profile.tree = std::move(builder).finish();
  if (incomplete) profile.incomplete = profile.tree[incomplete].total;
  if (trimmed) profile.trimmed = profile.tree[trimmed].total;
}

void count_functions(const Snapshot& snapshot, Profile& profile) {
  struct Progress {
    Id<FunctionTally> row;
    std::uint32_t times_on_path = 0;
  };
  std::vector<Progress> progress(snapshot.functions.size());
  const auto enter = [&](NodeId id) {
    const CallNode& node = profile.tree[id];
    if (!node.function) return;
    Progress& function = progress[node.function.value];
    if (!function.row) {
      function.row = Id<FunctionTally>::at(profile.functions.size());
      profile.functions.push_back({.function = node.function});
    }
    FunctionTally& row = profile.functions[function.row.value];
    row.self += node.self;
    if (function.times_on_path++ == 0) row.total += node.total;
  };
  const auto leave = [&](NodeId id) {
    if (const FunctionId function = profile.tree[id].function) --progress[function.value].times_on_path;
  };
  profile.tree.walk(enter, leave);

  if (std::ranges::find(profile.merged, true) != profile.merged.end()) {
    for (const StackTally& counted : profile.stacks) {
      const FunctionId owner = profile.tree[counted.node].function;
      if (frames_at(snapshot, snapshot[counted.stack].location, profile.mode).back().function != owner)
        profile.functions[progress[owner.value].row.value].merged_in += counted.tally;
    }
  }
  for (const FunctionTally& row : profile.functions) {
    if (snapshot[row.function].unnamed) profile.unresolved += row.self;
  }
  std::ranges::sort(profile.functions, {}, [](const FunctionTally& row) {
    return std::tuple(-row.self.weight, -row.total.weight, row.function);
  });
}

void collapse_recursion(Profile& profile) {
  std::vector<NodeId> moved;
  profile.tree = without_recursion(profile.tree, moved);
  for (StackTally& counted : profile.stacks) counted.node = moved[counted.node.value];
}

}  // namespace

Profile make_profile(const Snapshot& snapshot, const Query& query) {
  Profile profile;
  profile.merged = merged_functions(snapshot, query);
  select_time(snapshot, query, profile);
  build_tree(snapshot, profile);
  count_functions(snapshot, profile);
  if (query.collapses_recursion) collapse_recursion(profile);
  return profile;
}

}  // namespace rsvp
