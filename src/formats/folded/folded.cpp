#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/report.h"

namespace rsvp {

std::string folded_report(const Report& report) {
  const CallTree& tree = report.profile.tree;
  // Overloads and instantiations share a short name, and so a line.
  std::map<std::string, std::uint64_t> lines;
  std::string path;
  std::vector<std::size_t> lengths;
  const auto enter = [&](NodeId id) {
    lengths.push_back(path.size());
    if (id == CallTree::kRoot) return;
    std::string name = report.snapshot[tree[id].function].name;
    std::ranges::replace(name, ';', ',');
    path += path.empty() ? name : ';' + name;
    if (tree[id].self.samples > 0) lines[path] += tree[id].self.samples;
  };
  const auto leave = [&](NodeId /*id*/) {
    path.resize(lengths.back());
    lengths.pop_back();
  };
  tree.walk(enter, leave);

  std::string text;
  for (const auto& [stack, samples] : lines) text += fmt::format("{} {}\n", stack, samples);
  return text;
}

}  // namespace rsvp
