#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "formats/report.h"

namespace rsvp {
namespace {

std::string folded_frame(std::string name) {
  std::ranges::replace(name, ';', ',');
  return name;
}

}  // namespace

std::string folded_report(const Report& report) {
  const CallTree& tree = report.profile.tree;
  // For each node, the samples that follow each first frame.
  std::unordered_map<NodeId, std::map<std::string_view, std::uint64_t>> by_process;
  if (const auto stacks = stacks_by_process_name(report); !stacks.empty()) {
    std::unordered_map<StackId, NodeId> node_of;
    for (const StackTally& counted : report.profile.stacks) node_of[counted.stack] = counted.node;
    for (const auto& [key, tally] : stacks) {
      if (tally.samples > 0) by_process[node_of.at(key.second)][key.first] += tally.samples;
    }
  }

  // Overloads and instantiations share a short name, and so a line.
  std::map<std::string, std::uint64_t> lines;
  std::string path;
  std::vector<std::size_t> lengths;
  const auto enter = [&](NodeId id) {
    lengths.push_back(path.size());
    if (id == CallTree::kRoot) return;
    const std::string name = folded_frame(report.snapshot[tree[id].function].name);
    path += path.empty() ? name : ';' + name;
    if (const auto split = by_process.find(id); split != by_process.end()) {
      for (const auto& [process, samples] : split->second)
        lines[folded_frame(std::string(process)) + ';' + path] += samples;
    } else if (tree[id].self.samples > 0) {
      lines[path] += tree[id].self.samples;
    }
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
