#include "analysis/profile/hot_lines.h"

#include <algorithm>

namespace rsvp {
namespace {

// The innermost frame with a line, looking no further out than the function that owns the samples.
HotLine line_of(const Snapshot& snapshot, const Profile& profile, const StackTally& counted) {
  const FunctionId owner = profile.tree[counted.node].function;
  for (StackId row = counted.stack; row; row = snapshot[row].parent) {
    const std::vector<SourceFrame>& frames = snapshot.frames_of(row);
    for (std::size_t level = frames.size(); level-- > 0;) {
      const SourceFrame& frame = frames[level];
      if (frame.file) return {frame.file, frame.line, frame.function, counted.tally};
      if (frame.function == owner) return {{}, 0, owner, counted.tally};
    }
  }
  return {{}, 0, owner, counted.tally};
}

// Whether `function` is in the inline chain that holds the samples' owner.
bool is_inlined_into(const Snapshot& snapshot, const Profile& profile, const StackTally& counted,
                     FunctionId function) {
  const FunctionId owner = profile.tree[counted.node].function;
  for (StackId row = counted.stack; row; row = snapshot[row].parent) {
    const std::vector<SourceFrame>& frames = snapshot.frames_of(row);
    if (std::ranges::count(frames, owner, &SourceFrame::function) > 0) {
      return std::ranges::count(frames, function, &SourceFrame::function) > 0;
    }
  }
  return false;
}

void sum_equal_lines(std::vector<HotLine>& lines) {
  const auto place = [](const HotLine& line) { return std::pair(line.file, line.line); };
  std::ranges::sort(lines, {}, [&](const HotLine& line) { return std::pair(place(line), line.written_in); });
  lines = sum_by_key(lines, place);
}

}  // namespace

std::unordered_map<FunctionId, std::vector<HotLine>> own_lines(const Snapshot& snapshot,
                                                               const Profile& profile) {
  std::unordered_map<FunctionId, std::vector<HotLine>> lines;
  for (const StackTally& counted : profile.stacks) {
    lines[profile.tree[counted.node].function].push_back(line_of(snapshot, profile, counted));
  }
  for (auto& [function, its_lines] : lines) sum_equal_lines(its_lines);
  return lines;
}

std::vector<HotLine> lines_with_inlined(const Snapshot& snapshot, const Profile& profile,
                                        FunctionId function) {
  std::vector<HotLine> lines;
  for (const StackTally& counted : profile.stacks) {
    if (is_inlined_into(snapshot, profile, counted, function))
      lines.push_back(line_of(snapshot, profile, counted));
  }
  sum_equal_lines(lines);
  return lines;
}

}  // namespace rsvp
