#pragma once

#include <cstddef>
#include <string>

#include "analysis/query.h"

namespace rsvp::ui {

inline constexpr std::size_t kDefaultRollingSamples = 8'000;

// The rows that the screen has for what must be cut to size.
struct Room {
  std::size_t list_rows = 20;
  std::size_t detail_rows = 20;

  bool operator==(const Room&) const = default;
};

// What lies between the frames and the profile.
enum class Page : std::uint8_t { Overview, Hitches, Transactions, Figures, Crash };

inline bool is_scoped(const Query& query) {
  return query.scope.kind != Scope::Kind::Everything;
}

// What the user has chosen to look at.
struct ViewState {
  Query query;
  FunctionId selected;  // none follows the top row
  bool frozen = false;
  bool outgoing = false;
  bool source = false;
  bool all_traffic = false;
  Page page = Page::Overview;
  std::size_t kind = 0;        // of transaction
  SceneId scene;               // whose figures are shown; none for the whole run
  std::string frame_function;  // as chosen by key
  std::string open_scene;
  unsigned scenes_started = 0;
  bool has_shown_crash = false;
  bool wants_to_quit = false;
  Room room;
};

}  // namespace rsvp::ui
