#include "analysis/profile/profile.h"

#include <algorithm>

#include "analysis/profile/selection.h"

namespace rsvp {
namespace {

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
  NodeId incomplete;
  NodeId trimmed;
  const auto expand = [&](NodeId node, LocationId location) {
    for (const SourceFrame& frame : frames_at(snapshot, location, profile.mode)) {
      if (profile.merges.shows(frame.function, builder[node].function))
        node = builder.child(node, frame.function);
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
    if (counted.stack && Merges::lacks_function(builder[counted.node].function)) {
      if (const FunctionId function = stand_in_for(snapshot, counted.stack); function >= kFirstFunction)
        counted.node = builder.child(counted.node, function);
    }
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

  for (const StackTally& counted : profile.stacks) {
    if (const FunctionId owner = profile.tree[counted.node].function; owner && counted.blocks.blocks > 0)
      profile.functions[progress[owner.value].row.value].blocks += counted.blocks;
  }
  if (!profile.merges.is_empty()) {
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

Profile shaped(const Snapshot& snapshot, const Query& query, Profile profile) {
  profile.merges = Merges(snapshot, query);
  build_tree(snapshot, profile);
  count_functions(snapshot, profile);
  if (query.collapses_recursion) collapse_recursion(profile);
  return profile;
}

}  // namespace

Profile make_profile(const Snapshot& snapshot, const Query& query) {
  Profile profile;
  select_time(snapshot, query, profile);
  return shaped(snapshot, query, std::move(profile));
}

bool select_alike(const Query& first, const Query& second) {
  const auto unshaped = [](Query query) {
    query.merged.clear();
    query.merged_names.clear();
    query.merges_libraries = query.only_own_code = query.collapses_recursion = false;
    return query;
  };
  return unshaped(first) == unshaped(second);
}

Profile reshape_profile(const Snapshot& snapshot, const Query& query, const Profile& earlier) {
  return shaped(snapshot, query,
                {.mode = earlier.mode,
                 .with_kernel_frames = earlier.with_kernel_frames,
                 .total = earlier.total,
                 .blocks = earlier.blocks,
                 .stacks_taken = earlier.stacks_taken,
                 .waits = earlier.waits,
                 .oldest = earlier.oldest,
                 .threads = earlier.threads,
                 .stacks = earlier.stacks});
}

}  // namespace rsvp
