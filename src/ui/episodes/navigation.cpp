#include "ui/episodes/navigation.h"

#include <algorithm>

namespace rsvp::ui {
namespace {

constexpr const char* kNoHitch = "no frame has dropped";

enum PageSpot : std::uint8_t { EpisodeSpot, StepSpot, SceneSpot };

Scope scope_of(EpisodeId episode) {
  return episode ? Scope{Scope::Kind::Episode, episode} : Scope{};
}

Outcome pick_row(const PageView& seen, ViewState& state, int by) {
  if (state.page == Page::Figures) {
    state.scene = seen.scenes[moved_row(seen.picked_scene(state), by, seen.scenes.size())].id;
    return {Renew::Profile};
  }
  if (seen.rows.empty())
    return notice(state.page == Page::Transactions ? "no transaction has been seen" : kNoHitch);
  if (state.page == Page::Crash) state.page = Page::Hitches;
  const std::optional<std::size_t> picked = seen.picked_row(state);
  const EpisodeRow& row = seen.rows[picked ? moved_row(*picked, by, seen.rows.size()) : 0];
  state.query.scope = scope_of(row.episode);
  state.kind = row.kind.value_or(state.kind);
  return {Renew::Profile};
}

Outcome pick_all_hitches(const PageView& seen, ViewState& state) {
  if (seen.snapshot->frames.hitches.empty()) return notice(kNoHitch);
  const bool had_all = state.query.scope.kind == Scope::Kind::AllHitches;
  state.query.scope = {had_all ? Scope::Kind::Everything : Scope::Kind::AllHitches};
  if (state.page == Page::Transactions || state.page == Page::Crash) state.page = Page::Hitches;
  return {Renew::Profile};
}

Outcome pick_step(const PageView& seen, ViewState& state, bool forward) {
  if (!seen.path) return notice("pick a hitch or a transaction first, with " + key_hint(Command::PickNext));
  const Episode& episode = *seen.path->episode;
  if (episode.path.empty()) return notice("its path is not known");
  Scope& scope = state.query.scope;
  const std::size_t step =
      scope.kind == Scope::Kind::Step ? seen.path->step_beside(scope.step, forward) : seen.path->main_step;
  scope = {Scope::Kind::Step, episode.id, step};
  if (state.page == Page::Timeline) {
    state.lanes.thread = episode.path[step].thread;
  } else {
    state.page = seen.path->page;
  }
  return {Renew::Profile};
}

void pick_stuck(const Snapshot& snapshot, ViewState& state) {
  const OpenEntry entry = open_transactions(snapshot).front();
  state.query.scope = scope_of(entry.open->episode->id);
  state.kind = entry.kind;
}

Outcome show_page(Page page, const PageView& seen, ViewState& state) {
  const Snapshot& snapshot = *seen.snapshot;
  if (page == Page::Crash && !snapshot.failure) return notice("the target has not crashed");
  Scope& scope = state.query.scope;
  const bool lists_the_pick = is_scoped(state.query) && (seen.path ? seen.path->page : Page::Hitches) == page;
  if (page == Page::Transactions && state.page == page && !snapshot.transactions.empty()) {
    state.kind = (state.kind + 1) % snapshot.transactions.size();
    scope = {};
  } else if (page != Page::Overview && page != Page::Figures && !takes_focus(page) && !lists_the_pick) {
    const std::optional<std::size_t> latest = page == Page::Hitches ? seen.latest_hitch() : std::nullopt;
    scope = scope_of(latest ? snapshot.frames.hitches[*latest].episode->id : EpisodeId{});
    // Start-up comes first, but those that the user asked for matter more.
    if (const auto& kinds = snapshot.transactions; page == Page::Transactions &&
                                                   state.kind + 1 < kinds.size() &&
                                                   kinds[state.kind].source == TransactionSource::Startup)
      ++state.kind;
    if (page == Page::Transactions && seen.served && snapshot.transactions[state.kind].is_automatic()) {
      state.kind = seen.served->kind;
      if (seen.served->last_slow) scope = scope_of(seen.served->last_slow->id);
    }
    if (page == Page::Transactions && seen.stuck) pick_stuck(snapshot, state);
  }
  state.page = page;
  if (takes_focus(page)) state.focus = Focus::Page;
  return {Renew::Profile};
}

Outcome go_back(const PageView& seen, ViewState& state) {
  Scope& scope = state.query.scope;
  if (scope.kind == Scope::Kind::Step) {
    scope = scope_of(seen.path && seen.path->page != Page::Crash ? scope.episode : EpisodeId{});
  } else if (is_scoped(state.query) || state.page != Page::Overview) {
    scope = {};
    state.page = Page::Overview;
  } else {
    state.wants_to_quit = true;
  }
  return {Renew::Profile};
}

void pick_spot(const Spot& spot, const PageView& seen, ViewState& state) {
  const auto id = static_cast<std::size_t>(spot.id);
  if (spot.kind == SceneSpot) state.scene = SceneId::at(id);
  if (spot.kind == StepSpot && seen.path && id < seen.path->episode->path.size())
    state.query.scope = {Scope::Kind::Step, seen.path->episode->id, id};
  if (spot.kind != EpisodeSpot) return;
  state.query.scope = scope_of(EpisodeId::at(id));
  if (spot.extent >= 0) state.kind = static_cast<std::size_t>(spot.extent);
}

}  // namespace

Spot episode_spot(EpisodeId episode, std::optional<std::size_t> kind) {
  return {Part::Page, EpisodeSpot, episode.value, kind ? static_cast<std::int64_t>(*kind) : -1};
}

Spot step_spot(std::size_t step) {
  return {Part::Page, StepSpot, static_cast<std::int64_t>(step)};
}

Spot scene_spot(SceneId scene) {
  return {Part::Page, SceneSpot, scene.value};
}

Reply control_pages(const Input& input, const View& view, ViewState& state) {
  const PageView& seen = *view.page;
  if (const Pointed* pointed = input.at(Part::Page)) {
    pick_spot(pointed->spot, seen, state);
    return Outcome{Renew::Profile};
  }
  if (input.command() == nullptr) return std::nullopt;
  const Command command = *input.command();
  switch (command) {
    case Command::PickNext:
    case Command::PickPrevious:
      return pick_row(seen, state, command == Command::PickNext ? 1 : -1);
    case Command::PickAllHitches:
      return pick_all_hitches(seen, state);
    case Command::NextStep:
    case Command::PreviousStep:
      return pick_step(seen, state, command == Command::NextStep);
    case Command::Back:
      return go_back(seen, state);
    default:
      break;
  }
  const auto* tab = std::ranges::find(kPageTabs, command, &PageTab::command);
  return tab == kPageTabs.end() ? std::nullopt : std::optional(show_page(tab->page, seen, state));
}

Reply control_focus(const Input& input, ViewState& state) {
  if (input.is(Command::Back) && state.detail_has_focus()) {
    state.focus = Focus::List;
  } else if (!input.is(Command::SwitchFocus)) {
    return std::nullopt;
  } else if (state.list_has_focus()) {
    state.focus = Focus::Detail;
  } else {
    state.focus = takes_focus(state.page) && !state.page_has_focus() ? Focus::Page : Focus::List;
  }
  return Outcome{Renew::Detail};
}

void reveal_crash(const Snapshot& snapshot, ViewState& state) {
  // A child's crash does not end the run, so it does not take the view from the user.
  if (!snapshot.failure || state.has_shown_crash || snapshot.failed_process().id != kRootProcess) return;
  state.has_shown_crash = true;
  state.page = Page::Crash;
  state.query.scope = {};
}

}  // namespace rsvp::ui
