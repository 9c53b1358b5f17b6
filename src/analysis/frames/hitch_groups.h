#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/causes/cause.h"

namespace rsvp {

// The kept hitches that have one cause.
struct HitchGroup {
  std::string name;                  // Cause::group
  std::vector<std::size_t> hitches;  // indices into FrameRecord::hitches, the costliest first
  std::uint64_t frames = 0;
  std::uint64_t dropped = 0;
  Duration late{};  // the sum of their times beyond what was expected
};

struct HitchCauses {
  std::vector<Cause> causes;       // one for each of FrameRecord::hitches
  std::vector<HitchGroup> groups;  // the costliest first
  std::uint64_t all = 0;           // late frames in the run
  std::uint64_t kept = 0;          // those of them that the kept hitches cover

  bool are_all_kept() const { return kept >= all; }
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

// "11 hitches from autosave", "a stretch of 25 slow frames from explosion". It begins with
// "at least" if the run had more hitches than are kept.
std::string group_text(const HitchCauses& causes, const HitchGroup& group);

}  // namespace rsvp
