#include "analysis/incidents/main_code.h"

#include <map>

#include "analysis/causes/cause.h"
#include "analysis/summary/hot_code.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kFewestSamplesOfMainCode = 3;

// None unless one caller has nearly all of the function's time.
FunctionId sole_caller(const CallTree& tree, FunctionId function) {
  std::map<FunctionId, std::int64_t> by_caller;
  std::int64_t all = 0;
  for (const CallNode& node : tree.nodes) {
    if (node.function != function || tree[node.parent].function == function) continue;
    by_caller[tree[node.parent].function] += node.total.weight;
    all += node.total.weight;
  }
  for (const auto& [caller, weight] : by_caller) {
    if (10 * weight >= 9 * all) return caller;
  }
  return {};
}

}  // namespace

std::optional<MainCode> main_code(const Snapshot& snapshot, const Query& query) {
  const Profile profile = make_profile(snapshot, query);
  const std::vector<HotCode> hot = hot_code(snapshot, profile, 1);
  if (hot.empty() || hot[0].tally.samples < kFewestSamplesOfMainCode || !snapshot[hot[0].function].module)
    return std::nullopt;
  const std::string name = group_name(snapshot, hot[0].function);
  const FunctionId caller = sole_caller(profile.tree, hot[0].function);
  const bool is_telling = caller && snapshot[caller].module && !snapshot[caller].unnamed;
  return MainCode{name, is_telling ? name + ", called by " + group_name(snapshot, caller) : name,
                  hot[0].tally.share_of(profile.total)};
}

}  // namespace rsvp
