#include "analysis/segments/call.h"

namespace rsvp {
namespace {

StackCall shared_by_stacks(const Symbols& symbols, StackId first, StackId second) {
  StackId below_first;
  StackId below_second;
  // The later row cannot be the common one. Adding one makes none the earliest.
  while (first != second) {
    if (first.value + 1 > second.value + 1) {
      below_first = std::exchange(first, symbols[first].parent);
    } else {
      below_second = std::exchange(second, symbols[second].parent);
    }
  }
  if (!below_first || !below_second) return innermost_call(symbols, first);

  // They are at two addresses, which may lie in one function. Without a name, that is not known yet.
  const Location& place = symbols[symbols[below_first].location];
  const auto alike = std::ranges::mismatch(place.frames, symbols.frames_of(below_second), {},
                                           &SourceFrame::function, &SourceFrame::function)
                         .in1 -
                     place.frames.begin();
  if (alike == 0 || (place.module && place.frames.front().function == symbols[place.module].unnamed_code))
    return innermost_call(symbols, first);
  return {below_first, static_cast<std::uint8_t>(alike - 1)};
}

}  // namespace

StackCall shared_call(const Symbols& symbols, const StackCall& first, const StackCall& second) {
  if (first.row == second.row) return {first.row, std::min(first.level, second.level)};
  StackCall shared = shared_by_stacks(symbols, first.row, second.row);
  for (const StackCall* limit : {&first, &second}) {
    if (shared.row && shared.level > limit->level && symbols[shared.row].parent == symbols[limit->row].parent)
      shared.level = limit->level;
  }
  return shared;
}

}  // namespace rsvp
