#include "analysis/paths/step_place.h"

#include <algorithm>
#include <map>

namespace rsvp {
namespace {

struct StackInStep {
  const StackWeight* weight;
  std::vector<FunctionId> functions;

  FunctionId at(std::size_t depth) const {
    return depth < functions.size() ? functions[depth] : FunctionId{};
  }
};

// The row that holds the function at that depth.
StackId row_at(const Snapshot& snapshot, const StackInStep& stack, std::size_t depth) {
  StackId row = stack.weight->stack;
  for (std::size_t left = stack.functions.size(); row && left - snapshot.frames_of(row).size() >= depth;
       row = snapshot[row].parent)
    left -= snapshot.frames_of(row).size();
  return row;
}

std::vector<CalleeTime> named_callees(const Snapshot& snapshot, const std::vector<StackInStep>& stacks,
                                      std::size_t depth) {
  std::map<FunctionId, Duration> times;
  for (const StackInStep& stack : stacks) {
    const auto named = std::find_if(
        stack.functions.begin() + static_cast<std::ptrdiff_t>(depth), stack.functions.end(),
        [&](FunctionId function) { return snapshot.class_of(function).role == FunctionRole::Named; });
    if (named != stack.functions.end()) times[*named] += stack.weight->tally.time();
  }
  std::vector<CalleeTime> callees;
  callees.reserve(times.size());
  for (const auto& [function, time] : times) callees.push_back({function, time});
  std::ranges::stable_sort(callees, std::greater{}, &CalleeTime::time);
  return callees;
}

}  // namespace

// Samples scatter over a function's lines, so the single heaviest stack means little. This descends from the
// root instead, for as long as one callee holds over half of the step.
StepPlace place_of(const Snapshot& snapshot, const PathStep& step) {
  if (step.weights.empty()) return {step.stack, functions_of(snapshot, step.stack).size()};
  const Activity activity = step.state == Activity::Unknown ? Activity::Running : step.state;
  std::vector<StackInStep> stacks;
  Duration whole{};
  for (const StackWeight& weight : step.weights) {
    if (weight.activity != activity || weight.thread != step.thread) continue;
    whole += weight.tally.time();
    StackId stack = weight.stack;
    if (snapshot[stack].location == kRunnableLocation) stack = snapshot[stack].parent;
    if (stack && snapshot[stack].location != kNoStackLocation)
      stacks.push_back({&weight, functions_of(snapshot, weight.stack)});
  }
  // A stray sample does not speak for a long step, such as one in the kernel.
  if (step.state == Activity::Running) whole = std::max(whole, step.length() / 2);

  StepPlace place;
  for (std::map<FunctionId, Duration> times;; times.clear(), ++place.depth) {
    for (const StackInStep& stack : stacks) times[stack.at(place.depth)] += stack.weight->tally.time();
    const auto most =
        std::ranges::find_if(times, [&](const auto& entry) { return entry.second > whole / 2; });
    if (most == times.end() || !most->first) break;
    std::erase_if(stacks, [&](const StackInStep& stack) { return stack.at(place.depth) != most->first; });
  }
  if (place.depth > 0) place.stack = row_at(snapshot, stacks.front(), place.depth);

  std::vector<CalleeTime> callees = named_callees(snapshot, stacks, place.depth);
  Duration in_callees{};
  for (const CalleeTime& callee : callees) in_callees += callee.time;
  if (activity == Activity::Running && in_callees > whole / 2) place.split = std::move(callees);
  return place;
}

}  // namespace rsvp
