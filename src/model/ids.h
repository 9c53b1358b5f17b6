#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

namespace rsvp {

// A number that cannot be mixed up with numbers of another kind. The default value means "none".
template <class Tag, class Number = std::uint32_t>
struct Id {
  static constexpr Number kNone = std::numeric_limits<Number>::max();

  Number value = kNone;

  static constexpr Id at(std::size_t index) { return {static_cast<Number>(index)}; }
  constexpr explicit operator bool() const { return value != kNone; }
  constexpr auto operator<=>(const Id&) const = default;
};

// The system's numbers, which it reuses.
using Pid = Id<struct PidTag, std::int32_t>;
using Tid = Id<struct TidTag, std::int32_t>;

// rsvp's own numbers. They count up and are not reused within a run.
using ThreadId = Id<struct ThreadTag>;
using ModuleId = Id<struct ModuleTag>;
using LocationId = Id<struct LocationTag>;
using FunctionId = Id<struct FunctionTag>;
using FileId = Id<struct FileTag>;
using OutsiderId = Id<struct OutsiderTag>;

// These pair two events. The target may choose them, and may use one again once it is paired.
using TransactionKey = Id<struct TransactionTag, std::uint64_t>;
using HandoffKey = Id<struct HandoffTag, std::uint64_t>;

// A row of one stack table, and meaningless in any other.
using StackId = Id<struct StackTag>;

// Stand-ins for the callers that a stack lacks. They exist in every run, before any event.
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

template <class Tag, class Number>
struct std::hash<rsvp::Id<Tag, Number>> {
  std::size_t operator()(rsvp::Id<Tag, Number> id) const noexcept { return std::hash<Number>{}(id.value); }
};
