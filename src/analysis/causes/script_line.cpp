#include "analysis/causes/script_line.h"

#include <algorithm>
#include <map>

#include "analysis/wording/path_wording.h"

namespace rsvp {
namespace {

StackId innermost_row_of(const Snapshot& snapshot, StackId row, FunctionId function) {
  while (row && std::ranges::count(snapshot.frames_of(row), function, &SourceFrame::function) == 0)
    row = snapshot[row].parent;
  return row;
}

// None if no script of the program's or of a package has made the call.
LocationId script_caller_of(const Snapshot& snapshot, StackId row) {
  for (; row; row = snapshot[row].parent) {
    const FunctionClass& its = snapshot.class_of(snapshot[row].location);
    if (its.is_script && its.role != FunctionRole::Runtime) return snapshot[row].location;
  }
  return {};
}

}  // namespace

std::string script_line_text(const Snapshot& snapshot, const Episode& episode, const Finding& finding) {
  if (!finding.function || !snapshot.has_interpreter()) return {};
  const Activity activity = finding.kind == Finding::Kind::Blocked ? Activity::Waiting : Activity::Running;
  std::map<LocationId, Duration> lines;
  Duration whole{};
  for (const PathStep& step : episode.path) {
    for (const StackWeight& weight : step.weights) {
      const StackId row = weight.activity == activity
                              ? innermost_row_of(snapshot, weight.stack, finding.function)
                              : StackId{};
      if (!row) continue;
      lines[script_caller_of(snapshot, row)] += weight.tally.time();
      whole += weight.tally.time();
    }
  }
  // Such a line has most of the excess, even if it has all of the function's usual time too.
  const Duration least = whole - std::min(whole, finding.excess) / 2;
  const auto most = std::ranges::find_if(lines, [least](const auto& entry) { return entry.second > least; });
  if (most == lines.end() || !most->first) return {};
  const SourceFrame& frame = snapshot[most->first].frames.front();
  if (!frame.file) return {};
  return (frame.function == finding.function ? " at " : " from ") + line_text(snapshot, frame);
}

}  // namespace rsvp
