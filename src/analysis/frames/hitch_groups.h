#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/causes/cause.h"

namespace rsvp {

// The kept hitches that have one cause.
struct HitchGroup {
  std::string name;                  // Cause::group
  std::vector<std::size_t> hitches;  // indices into FrameRecord::hitches, the longest first
  std::uint64_t dropped = 0;
  Duration late{};  // the sum of their times beyond what was expected
};

struct HitchCauses {
  std::vector<Cause> causes;       // one for each of FrameRecord::hitches
  std::vector<HitchGroup> groups;  // the commonest first
  std::uint64_t all = 0;           // hitches in the run, kept or not
};

// Caches causes between redraws. It recomputes only those of hitches that are new or whose names changed.
class HitchExplainer {
 public:
  HitchCauses explain_all(const Snapshot& snapshot);

 private:
  struct Known {
    std::size_t fingerprint = 0;
    Cause cause;
  };

  std::unordered_map<EpisodeId, Known> known_;
};

// "11 of 14 from autosave", or "11 of the 200 kept from autosave".
std::string group_text(const HitchCauses& causes, const HitchGroup& group);

}  // namespace rsvp
