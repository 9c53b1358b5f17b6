#pragma once

#include <cstddef>

#include "analysis/query.h"

namespace rsvp::ui {

inline constexpr std::size_t kDefaultRollingSamples = 8'000;

// The rows that the screen has for what must be cut to size.
struct Room {
  std::size_t list_rows = 20;
  std::size_t detail_rows = 20;

  bool operator==(const Room&) const = default;
};

// What the user has chosen to look at.
struct ViewState {
  Query query;
  FunctionId selected;  // none follows the top row
  bool frozen = false;
  bool outgoing = false;
  bool source = false;
  bool all_traffic = false;
  Room room;
};

}  // namespace rsvp::ui
