#pragma once

#include <compare>
#include <cstdint>

namespace rsvp {

template <class Space>
struct BasicAddress {
  std::uint64_t value = 0;

  constexpr auto operator<=>(const BasicAddress&) const = default;
  constexpr BasicAddress operator+(std::uint64_t bytes) const { return {value + bytes}; }
  constexpr BasicAddress operator-(std::uint64_t bytes) const { return {value - bytes}; }
  constexpr std::uint64_t operator-(BasicAddress other) const { return value - other.value; }
};

// An address in the running target.
using Address = BasicAddress<struct ProcessSpace>;

// An address in a binary, as its symbols give it. It is the same in every run.
using ModuleAddress = BasicAddress<struct ModuleSpace>;

template <class Place>
struct Range {
  Place begin;
  Place end;

  constexpr bool contains(Place place) const { return begin <= place && place < end; }
  constexpr bool overlaps(const Range& other) const { return begin < other.end && other.begin < end; }
  constexpr std::uint64_t size() const { return end - begin; }
  constexpr bool operator==(const Range&) const = default;
};

}  // namespace rsvp
