#include "analysis/heap/allocation_sites.h"

#include <ranges>

#include "analysis/summary/call_place.h"

namespace rsvp {
namespace {

bool can_own_blocks(const Snapshot& snapshot, FunctionId function) {
  return !is_system_code(snapshot, function) && !snapshot.class_of(function).is_named_as_allocator;
}

}  // namespace

AllocationSite AllocationSites::of(StackId stack) {
  AllocationSite& known = known_[stack.value];
  for (StackId row = stack; row && !known.location; row = snapshot_[row].parent) {
    const std::vector<SourceFrame>& frames = snapshot_.frames_of(row);
    for (auto level = static_cast<std::uint32_t>(frames.size()); level-- > 0 && !known.location;) {
      if (can_own_blocks(snapshot_, frames[level].function)) known = {snapshot_[row].location, level};
    }
  }
  if (!known.location) known = {snapshot_[stack].location};
  return known;
}

std::vector<FunctionId> callers_of(const Snapshot& snapshot, StackId stack, AllocationSite site) {
  while (stack && snapshot[stack].location != site.location) stack = snapshot[stack].parent;
  std::vector<FunctionId> callers;
  for (bool is_site = true; stack; stack = snapshot[stack].parent, is_site = false) {
    const std::span frames(snapshot.frames_of(stack));
    for (const SourceFrame& frame : std::views::reverse(is_site ? frames.first(site.level) : frames)) {
      if (!is_system_code(snapshot, frame.function)) callers.push_back(frame.function);
    }
  }
  return callers;
}

}  // namespace rsvp
