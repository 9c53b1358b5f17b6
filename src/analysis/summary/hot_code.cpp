#include "analysis/summary/hot_code.h"

#include <algorithm>
#include <map>

#include "analysis/history/runtime.h"
#include "analysis/summary/call_place.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostMainCalls = 2;

using FunctionTallies = std::map<FunctionId, Tally>;

// Whom the samples at a node of the call tree count for.
struct Attribution {
  FunctionId owner;  // none while the path has only system code
  FunctionId call;   // through which the path has left the owner
  FunctionId named_caller;
  bool keeps_library_calls = false;
};

// An executable such as node is only a library to the program that it runs.
bool holds_own_code(const Snapshot& snapshot, ModuleId module) {
  return snapshot[module].kind == Module::Kind::Jit || is_own_script(snapshot[module]) ||
         (snapshot.is_program(module) && runtime_of_file(snapshot[module].name) == Runtime::None);
}

Attribution attribute(const Snapshot& snapshot, Attribution caller, FunctionId id, bool is_of_blocks) {
  const Function& function = snapshot[id];
  const bool is_system =
      is_system_code(snapshot, id) || (is_of_blocks && snapshot.class_of(id).is_named_as_allocator);
  const bool is_in_program = !is_system && holds_own_code(snapshot, function.module);
  if (is_system || (!is_in_program && caller.keeps_library_calls)) {
    if (caller.owner && !caller.call) caller.call = id;
    return caller;
  }
  if (!function.unnamed)
    return {.owner = id,
            .keeps_library_calls = is_in_program && snapshot.class_of(id).role != FunctionRole::Entry};

  Attribution unnamed{.owner = snapshot[function.module].unnamed_code};
  if (!unnamed.owner) unnamed.owner = id;
  if (caller.owner && snapshot[caller.owner].module == function.module)
    unnamed.named_caller = snapshot[caller.owner].unnamed ? caller.named_caller : caller.owner;
  return unnamed;
}

// The fewest functions that hold over half of `whole`. Empty if that takes more than `most`.
std::vector<FunctionId> majority_of(const FunctionTallies& parts, const Tally& whole, std::size_t most) {
  std::vector<std::pair<FunctionId, Tally>> rows(parts.begin(), parts.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.second.weight; });
  std::vector<FunctionId> majority;
  Tally sum;
  for (const auto& [function, tally] : rows) {
    if (majority.size() == most) break;
    majority.push_back(function);
    sum += tally;
    if (sum.share_of(whole) > 0.5) return majority;
  }
  return {};
}

}  // namespace

std::vector<HotCode> hot_code(const Snapshot& snapshot, const Profile& profile, std::size_t most) {
  struct Sums {
    Tally all;
    Tally in_calls;
    bool keeps_library_calls = false;
    FunctionTallies by_call;
    FunctionTallies by_named_caller;
  };
  std::map<FunctionId, Sums> owners;
  const std::vector<CallNode>& nodes = profile.tree.nodes;
  std::vector<Attribution> attributions(nodes.size());
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    const CallNode& node = nodes[i];
    const Attribution& here = attributions[i] = attribute(
        snapshot, attributions[node.parent.value], node.function, measure_of(profile.mode).is_of_blocks);
    if (node.self.weight == 0) continue;
    Sums& sums = owners[here.owner ? here.owner : node.function];
    sums.all += node.self;
    sums.keeps_library_calls = here.keeps_library_calls;
    if (here.named_caller) sums.by_named_caller[here.named_caller] += node.self;
    if (!here.call) continue;
    sums.in_calls += node.self;
    sums.by_call[here.call] += node.self;
  }

  std::vector<HotCode> rows;
  rows.reserve(owners.size());
  for (const auto& [owner, sums] : owners) rows.push_back({owner, sums.all, sums.keeps_library_calls});
  std::ranges::stable_sort(rows, std::greater{}, [](const HotCode& row) { return row.tally.weight; });
  rows.resize(std::min(rows.size(), most));
  for (HotCode& row : rows) {
    const Sums& sums = owners.at(row.function);
    row.is_mostly_in_calls = sums.in_calls.share_of(sums.all) > 0.5;
    row.main_calls = majority_of(sums.by_call, sums.all, kMostMainCalls);
    for (const FunctionId caller : majority_of(sums.by_named_caller, sums.all, 1)) row.named_caller = caller;
  }
  return rows;
}

}  // namespace rsvp
