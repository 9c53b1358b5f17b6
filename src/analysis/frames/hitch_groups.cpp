#include "analysis/frames/hitch_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analysis/frames/frame_totals.h"

namespace rsvp {
namespace {

// Changes when the stacks of a hitch are moved, or when they or its threads get other names.
std::size_t fingerprint_of(const Snapshot& snapshot, const Hitch& hitch) {
  std::size_t hash = hitch.ordinary->episodes;
  const auto mix = [&hash](std::size_t value) { hash = (hash ^ value) * 0x100000001b3ULL; };
  const std::vector<PathStep>& path = hitch.episode->path;
  for (const PathStep& step : path) {
    if (step.length() * 32 < hitch.episode->length()) continue;
    if (const auto thread = snapshot.index_of(step.thread))
      mix(std::hash<std::string>{}(snapshot.threads[*thread].name));
    for (StackId row = step.stack; row; row = snapshot[row].parent) {
      for (const SourceFrame& frame : snapshot[snapshot[row].location].frames) {
        mix(frame.function.value);
        mix(snapshot[frame.function].name.size());
      }
    }
  }
  // The episode is replaced whenever its stacks move.
  mix(std::hash<const Episode*>{}(hitch.episode.get()));
  for (const PathStep& step : path) mix(step.stack.value);
  return hash;
}

std::vector<HitchGroup> grouped(const std::vector<Hitch>& hitches, const std::vector<Cause>& causes) {
  std::vector<std::size_t> longest_first(hitches.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::ranges::sort(longest_first, {},
                    [&](std::size_t i) { return std::pair(-hitches[i].episode->length(), i); });

  std::vector<HitchGroup> groups;
  for (const std::size_t i : longest_first) {
    auto group = std::ranges::find(groups, causes[i].group, &HitchGroup::name);
    if (group == groups.end()) group = groups.insert(group, {.name = causes[i].group});
    group->hitches.push_back(i);
    group->dropped += hitches[i].dropped;
    group->late += hitches[i].episode->length() - hitches[i].expected;
  }
  std::ranges::sort(groups, std::greater{}, [](const HitchGroup& group) {
    return std::tuple(group.hitches.size(), group.late, group.hitches.front());
  });
  return groups;
}

}  // namespace

HitchCauses HitchExplainer::explain_all(const Snapshot& snapshot) {
  const FrameRecord& record = snapshot.frames;
  HitchCauses result{.all = record.totals ? record.totals->hitches : record.hitches.size()};
  std::unordered_map<EpisodeId, Known> still_known;
  for (const Hitch& hitch : record.hitches) {
    const std::size_t fingerprint = fingerprint_of(snapshot, hitch);
    const auto known = known_.find(hitch.episode->id);
    const bool is_current = known != known_.end() && known->second.fingerprint == fingerprint;
    result.causes.push_back(is_current ? known->second.cause
                                       : explain(snapshot, *hitch.episode, hitch.expected, *hitch.ordinary));
    still_known[hitch.episode->id] = {fingerprint, result.causes.back()};
  }
  known_ = std::move(still_known);
  result.groups = grouped(record.hitches, result.causes);
  return result;
}

std::string group_text(const HitchCauses& causes, const HitchGroup& group) {
  const std::size_t kept = causes.causes.size();
  return fmt::format("{} of {} from {}", group.hitches.size(),
                     causes.all > kept ? fmt::format("the {} kept", kept) : std::to_string(kept), group.name);
}

}  // namespace rsvp
