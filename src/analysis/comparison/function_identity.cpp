#include "analysis/comparison/function_identity.h"

#include <array>
#include <set>
#include <vector>

namespace rsvp {
namespace {

constexpr std::size_t kMostPathParts = 32;

// The paths of the scripts of one name, in each of the two runs.
using Namesakes = std::array<std::set<std::string_view>, 2>;

std::string_view last_parts_of(std::string_view path, std::size_t count) {
  std::size_t begin = path.size();
  while (begin > 0 && (path[begin - 1] != '/' || --count > 0)) --begin;
  return path.substr(begin);
}

// Takes out the pairs that are alone in sharing that many last parts, and labels them with those.
void take_pairs(Namesakes& left, std::size_t parts, FunctionIdentities::Labels& labels) {
  std::map<std::string_view, std::array<std::vector<std::string_view>, 2>> by_end;
  for (const std::size_t run : {0U, 1U}) {
    for (const std::string_view path : left.at(run))
      by_end[last_parts_of(path, parts)].at(run).push_back(path);
  }
  for (const auto& [end, paths] : by_end) {
    if (paths[0].size() != 1 || paths[1].size() != 1) continue;
    for (const std::size_t run : {0U, 1U}) {
      labels.at(run)[paths.at(run).front()] = end;
      left.at(run).erase(paths.at(run).front());
    }
  }
}

}  // namespace

FunctionIdentities::FunctionIdentities(const Snapshot& first, const Snapshot& second) : first_(first) {
  std::map<std::string_view, Namesakes> by_name;
  for (const std::size_t run : {0U, 1U}) {
    for (const Module& module : (run == 0 ? first : second).modules) {
      if (module.kind == Module::Kind::Script) by_name[module.name].at(run).insert(module.path);
    }
  }
  for (auto& [name, left] : by_name) {
    if (left[0].size() < 2 && left[1].size() < 2) continue;
    const auto can_pair = [](const Namesakes& paths) { return !paths[0].empty() && !paths[1].empty(); };
    for (std::size_t parts = kMostPathParts; parts > 0 && can_pair(left); --parts)
      take_pairs(left, parts, labels_);
    if (can_pair(left)) continue;
    for (const std::size_t run : {0U, 1U}) {
      for (const std::string_view path : left.at(run)) labels_.at(run)[path] = path;
    }
  }
}

// A rebuilt or renamed executable is still the same program. Those of other processes go by their names.
FunctionIdentity FunctionIdentities::of(const Snapshot& snapshot, FunctionId id) const {
  const Function& function = snapshot[id];
  if (!function.module || snapshot[function.module].path == snapshot.root().target.path)
    return {function.full_name, {}};
  const Module& module = snapshot[function.module];
  const auto& labels = labels_.at(&snapshot == &first_ ? 0 : 1);
  const auto label = labels.find(module.path);
  return {function.full_name, label != labels.end() ? label->second : std::string_view(module.name)};
}

}  // namespace rsvp
