#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "analysis/profile/query.h"
#include "ui/code/code_state.h"
#include "ui/episodes/episodes_state.h"
#include "ui/flame/flame_state.h"
#include "ui/functions/browse_state.h"
#include "ui/lanes/lanes_state.h"
#include "ui/processes/processes_state.h"
#include "ui/timeline/timeline_state.h"

namespace rsvp {
struct PinnedProfile;
}

namespace rsvp::ui {

inline constexpr std::size_t kDefaultRollingSamples = 8'000;

// The sizes of the panels, for the views that are cut to fit.
struct Viewport {
  std::size_t list_rows = 20;
  std::size_t detail_rows = 20;
  int profile_rows = 22;  // of the whole area that the flame graph takes
  int profile_columns = 160;
  int page_rows = 12;
  LanesViewport lanes;

  bool operator==(const Viewport&) const = default;
};

// The page shown between the frames and the profile.
enum class Page : std::uint8_t {
  Overview,
  Hitches,
  Transactions,
  Figures,
  Crash,
  Threads,
  Processes,
  Timeline
};

// These also keep the range or the pick, since they are opened for its sake.
inline bool takes_focus(Page page) {
  return page == Page::Threads || page == Page::Processes || page == Page::Timeline;
}

// Where the movement keys, Enter and Backspace act.
enum class Focus : std::uint8_t { List, Detail, Page };

inline bool is_scoped(const Query& query) {
  return query.scope.kind != Scope::Kind::Everything;
}

// What the user has chosen to look at.
struct ViewState {
  Query query;
  FunctionId selected;       // none follows the top row
  ThreadId selected_thread;  // likewise, on the page of threads
  Focus focus = Focus::List;
  std::string search;  // see matches_search()
  std::shared_ptr<const PinnedProfile> baseline;
  ListState list;
  TreeState trees;
  FlameState flame;
  TimelineState timeline;
  CodeState code;
  ProcessesState processes;
  EpisodesState episodes;
  LanesState lanes;
  bool frozen = false;
  bool paused = false;  // the target, along with the freeze
  bool outgoing = false;
  Page page = Page::Overview;
  std::size_t kind = 0;        // of transaction
  SceneId scene;               // whose figures are shown; none for the whole run
  std::string frame_function;  // as chosen by key
  std::string open_scene;
  unsigned scenes_started = 0;
  std::vector<Warning> dismissed;
  bool has_shown_crash = false;
  bool is_traffic_chosen = false;  // until then, a server shows its network
  bool wants_to_quit = false;
  Viewport viewport;

  // Just one of these holds.
  bool page_has_focus() const { return focus == Focus::Page; }
  bool flame_has_focus() const { return flame.is_open && focus != Focus::Page; }
  bool list_has_focus() const { return !flame.is_open && focus == Focus::List; }
  bool code_has_focus() const { return detail_has_focus() && code.is_open(); }
  bool tree_has_focus() const { return detail_has_focus() && !code.is_open(); }
  // Either of the last two.
  bool detail_has_focus() const { return !flame.is_open && focus == Focus::Detail; }
};

}  // namespace rsvp::ui
