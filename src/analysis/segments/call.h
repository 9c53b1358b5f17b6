#pragma once

#include <algorithm>

#include "analysis/history/symbols.h"

namespace rsvp {

// One call on a stack, real or inlined: that of the function at one level of a row's inline chain. Another
// row can stand for the same call, if it has the same parent, and the same functions up to that level.
struct StackCall {
  StackId row;             // none for no call at all
  std::uint8_t level = 0;  // 0 is the real function
};

inline StackCall innermost_call(const Symbols& symbols, StackId stack) {
  constexpr std::size_t kDeepestLevel = 255;
  return {stack, static_cast<std::uint8_t>(
                     stack ? std::min(symbols.frames_of(stack).size() - 1, kDeepestLevel) : 0)};
}

// Among the calls of one stack, the inner ones have the greater number, since a parent precedes its children.
// No call at all has 0.
inline std::uint64_t nesting_of(const Symbols& symbols, const StackCall& call) {
  if (!call.row) return 0;
  const StackId parent = symbols[call.row].parent;
  return (parent ? std::uint64_t{parent.value} + 2 : 1) << 8U | call.level;
}

// The innermost call that both are, or are inside of.
StackCall shared_call(const Symbols& symbols, const StackCall& first, const StackCall& second);

}  // namespace rsvp
