#pragma once

#include <optional>
#include <span>
#include <vector>

#include "capture/unwind/unwinder.h"
#include "platform/sources/script_stack.h"

namespace rsvp {

// For each entry of a script's stack, the index of the native frame that runs it. That is the number of
// native frames if it lies beyond the end of an incomplete stack. Nothing if the two stacks contradict each
// other.
using ScriptHosts = std::optional<std::vector<std::size_t>>;

// `evaluators` are the indices of the native frames that are known to run scripts. Each function puts a
// suspended frame with the entry before it, or else at `innermost`.

// A record lies in the native frame that made it:
//
//   native, with stack pointers         script
//
//   qsort               0x7100
//   evaluate            0x7200          compare, record at 0x7240
//   call_function       0x7400
//   evaluate            0x7500          sort_all, main, record at 0x7540
ScriptHosts hosts_by_address(const Unwound& native, std::span<const std::size_t> evaluators,
                             const ScriptStack& script, std::size_t innermost);

// Where there are no records, and each script frame has an evaluator of its own.
ScriptHosts hosts_by_count(const Unwound& native, std::span<const std::size_t> evaluators,
                           const ScriptStack& script, std::size_t innermost);

}  // namespace rsvp
