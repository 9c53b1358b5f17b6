#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

namespace rsvp {

// A strongly typed id. The default value means "none".
template <class Tag, class Number = std::uint32_t>
struct Id {
  static constexpr Number kNone = std::numeric_limits<Number>::max();

  Number value = kNone;

  static constexpr Id at(std::size_t index) { return {static_cast<Number>(index)}; }
  constexpr explicit operator bool() const { return value != kNone; }
  constexpr auto operator<=>(const Id&) const = default;
};

}  // namespace rsvp

template <class Tag, class Number>
struct std::hash<rsvp::Id<Tag, Number>> {
  std::size_t operator()(rsvp::Id<Tag, Number> id) const noexcept { return std::hash<Number>{}(id.value); }
};
