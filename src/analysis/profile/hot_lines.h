#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "analysis/profile/profile.h"

namespace rsvp {

struct HotLine {
  FileId file;  // none for samples without line information
  std::uint32_t line = 0;
  FunctionId written_in;  // differs from the function asked about for inlined and merged code
  Tally tally;
};

// The lines of each function's own samples, the heaviest first. They sum to its own samples. A merged
// function keeps its lines, as an inlined one would. If it has none, it counts on the calling line.
std::unordered_map<FunctionId, std::vector<HotLine>> own_lines(const Snapshot& snapshot,
                                                               const Profile& profile);

// The lines of `function`'s own samples and of the code inlined into it, the heaviest first.
std::vector<HotLine> lines_with_inlined(const Snapshot& snapshot, const Profile& profile,
                                        FunctionId function);

}  // namespace rsvp
