#include "analysis/summary/call_place.h"

#include <algorithm>

namespace rsvp {

bool is_system_code(const Snapshot& snapshot, FunctionId function) {
  const ModuleId module = snapshot[function].module;
  return !module || snapshot[module].kind == Module::Kind::Kernel ||
         snapshot.class_of(function).role == FunctionRole::Runtime;
}

std::vector<SourceFrame> source_frames_of(const Snapshot& snapshot, StackId stack) {
  std::vector<SourceFrame> frames;
  for (const LocationId location : locations_of(snapshot.stacks, stack)) {
    if (location >= kFirstLocation)
      frames.insert(frames.end(), snapshot[location].frames.begin(), snapshot[location].frames.end());
  }
  return frames;
}

CallPlace call_place_of(const Snapshot& snapshot, std::span<const SourceFrame> frames) {
  if (frames.empty()) return {};
  const auto caller = std::find_if(frames.rbegin(), frames.rend(), [&](const SourceFrame& frame) {
    return !is_system_code(snapshot, frame.function);
  });
  if (caller == frames.rend()) return {.called = frames.back().function};
  return {*caller, caller == frames.rbegin() ? FunctionId{} : caller.base()->function};
}

}  // namespace rsvp
