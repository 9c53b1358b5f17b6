#pragma once

#include <cstdint>

#include "base/id.h"

namespace rsvp {

// The system's numbers, which it reuses.
using Pid = Id<struct PidTag, std::int32_t>;
using Tid = Id<struct TidTag, std::int32_t>;

// rsvp's own numbers. They count up and are not reused within a run.
using ProcessId = Id<struct ProcessTag>;
using ThreadId = Id<struct ThreadTag>;
using ModuleId = Id<struct ModuleTag>;
using LocationId = Id<struct LocationTag>;
using FunctionId = Id<struct FunctionTag>;
using FileId = Id<struct FileTag>;
using ExternalProcessId = Id<struct ExternalProcessTag>;
// A port, a socket's address, a file or a lock: something that threads serve or wait on.
using ObjectId = Id<struct ObjectTag>;
using BlockId = Id<struct BlockTag, std::uint64_t>;

// The process that the user has named or launched.
inline constexpr ProcessId kRootProcess{0};

// These match a beginning with its end. The target may choose them, and may reuse one after its end.
using TransactionKey = Id<struct TransactionTag, std::uint64_t>;
using HandoffKey = Id<struct HandoffTag, std::uint64_t>;

// A row of one stack table, and meaningless in any other.
using StackId = Id<struct StackTag>;

// Placeholders for the frames that a stack lacks. They exist in every run, before any event.
inline constexpr LocationId kIncompleteLocation{0};  // unwinding stopped short of the thread's entry
inline constexpr LocationId kTrimmedLocation{1};     // dropped from an old, rare stack to bound memory
inline constexpr LocationId kNoStackLocation{2};     // time of which no stack was taken
inline constexpr LocationId kRunnableLocation{3};    // a leaf: the thread was ready, but had no CPU
inline constexpr LocationId kFirstLocation{4};
inline constexpr FunctionId kIncompleteFunction{0};
inline constexpr FunctionId kTrimmedFunction{1};
inline constexpr FunctionId kNoStackFunction{2};
inline constexpr FunctionId kRunnableFunction{3};
inline constexpr FunctionId kFirstFunction{4};

}  // namespace rsvp
