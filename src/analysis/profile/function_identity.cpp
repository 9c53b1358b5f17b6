#include "analysis/profile/function_identity.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr std::size_t kMostPathParts = 32;

std::string_view last_parts_of(std::string_view path, std::size_t count) {
  std::size_t begin = path.size();
  while (begin > 0 && (path[begin - 1] != '/' || --count > 0)) --begin;
  return path.substr(begin);
}

bool differ_in_last_parts(const std::vector<std::string_view>& paths, std::size_t count) {
  std::map<std::string_view, std::string_view> by_end;
  return std::ranges::all_of(paths, [&](std::string_view path) {
    return by_end.try_emplace(last_parts_of(path, count), path).first->second == path;
  });
}

}  // namespace

FunctionIdentities::FunctionIdentities(const Snapshot& first, const Snapshot& second) {
  for (const Snapshot* snapshot : {&first, &second}) {
    std::map<std::string_view, std::vector<std::string_view>> paths;
    for (const Module& module : snapshot->modules) {
      if (module.kind == Module::Kind::Script) paths[module.name].push_back(module.path);
    }
    for (const auto& [name, namesakes] : paths) {
      std::size_t& parts = parts_.try_emplace(name, 1).first->second;
      while (parts < kMostPathParts && !differ_in_last_parts(namesakes, parts)) ++parts;
    }
  }
}

// A rebuilt or renamed executable is still the same program. Those of other processes go by their names.
FunctionIdentity FunctionIdentities::of(const Snapshot& snapshot, FunctionId id) const {
  const Function& function = snapshot[id];
  if (!function.module || snapshot[function.module].path == snapshot.root().target.path)
    return {function.full_name, {}};
  const Module& module = snapshot[function.module];
  const std::size_t parts = module.kind == Module::Kind::Script ? parts_.at(module.name) : 1;
  if (parts == 1) return {function.full_name, module.name};
  return {function.full_name, last_parts_of(module.path, parts)};
}

}  // namespace rsvp
