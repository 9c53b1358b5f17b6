#include "analysis/frames/hitch_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "analysis/frames/frame_totals.h"
#include "analysis/frames/hitch_cause.h"
#include "analysis/paths/thread_process.h"
#include "analysis/wording/wording.h"

namespace rsvp {
namespace {

// Changes when the stacks of a hitch are moved, or when they or its threads get other names.
std::size_t fingerprint_of(const Snapshot& snapshot, const Hitch& hitch) {
  std::size_t hash = hitch.ordinary->episodes;
  const auto mix = [&hash](std::size_t value) { hash = (hash ^ value) * 0x100000001b3ULL; };
  const std::vector<PathStep>& path = hitch.episode->path;
  for (const PathStep& step : path) {
    if (step.length() * 32 < hitch.episode->length()) continue;
    if (const Thread* thread = find_thread(snapshot, step.thread)) {
      mix(std::hash<std::string>{}(thread->name));
      mix(std::hash<std::string>{}(snapshot.process_of(*thread).name));
    }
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

// Chance decides how far out a cause begins and how far in it ends, since both depend on where a few samples
// fell. So each hitch joins the innermost group that is true of all hitches with its calls.
void join_alike(const Snapshot& snapshot, std::vector<Cause>& causes) {
  std::set<FunctionId> groups;
  std::map<std::vector<FunctionId>, std::vector<Cause*>> by_calls;
  for (Cause& cause : causes) {
    if (!cause.group_function || snapshot.class_of(cause.function).role == FunctionRole::Entry) continue;
    groups.insert(cause.group_function);
    std::vector<FunctionId> calls = functions_of(snapshot, cause.stack);
    while (calls.size() > 1 && calls.back() != cause.function &&
           snapshot.class_of(calls.back()).role == FunctionRole::Runtime)
      calls.pop_back();
    by_calls[calls].push_back(&cause);
  }
  for (const auto& [calls, alike] : by_calls) {
    FunctionId group;
    for (const FunctionId function : calls) {
      if (groups.contains(function)) group = function;
      if (std::ranges::count(alike, function, &Cause::function) > 0) break;
    }
    if (!group) continue;
    for (Cause* cause : alike) cause->group = group_name(snapshot, cause->group_function = group);
  }
}

std::vector<HitchGroup> grouped(const std::vector<Hitch>& hitches, const std::vector<Cause>& causes) {
  std::vector<std::size_t> costliest_first(hitches.size());
  std::iota(costliest_first.begin(), costliest_first.end(), 0);
  std::ranges::sort(costliest_first, {},
                    [&](std::size_t i) { return std::pair(-hitches[i].time_late(), i); });

  std::vector<HitchGroup> groups;
  for (const std::size_t i : costliest_first) {
    const std::string& name = causes[i].group;
    auto group = std::ranges::find(groups, name, &HitchGroup::name);
    if (group == groups.end()) group = groups.insert(group, {.name = name});
    group->hitches.push_back(i);
    group->frames += hitches[i].frames;
    group->dropped += hitches[i].dropped;
    group->late += hitches[i].time_late();
  }
  std::ranges::stable_sort(groups, std::greater{}, &HitchGroup::late);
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
    result.causes.push_back(is_current ? known->second.cause : explain(snapshot, hitch));
    result.kept += hitch.late_frames;
    still_known[hitch.episode->id] = {fingerprint, result.causes.back()};
  }
  known_ = std::move(still_known);
  join_alike(snapshot, result.causes);
  result.groups = grouped(record.hitches, result.causes);
  return result;
}

std::string group_text(const HitchCauses& causes, const HitchGroup& group) {
  std::string amount = count_text(group.frames);
  if (group.frames == group.hitches.size()) {
    amount += group.frames == 1 ? " hitch" : " hitches";
  } else {
    amount = (group.hitches.size() == 1 ? "a stretch of " : "") + amount + " slow frames";
  }
  return fmt::format("{}{} from {}", causes.are_all_kept() ? "" : "at least ", amount, group.name);
}

}  // namespace rsvp
