#include "ui/episodes/page_view.h"

#include <algorithm>

#include "analysis/frames/hitch_cause.h"
#include "analysis/paths/path_steps.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "ui/toolkit/phrase.h"

namespace rsvp::ui {
namespace {

constexpr std::size_t kListedOutliers = 8;
constexpr std::size_t kListedLatest = 8;

EpisodeRow row_for(const Snapshot& snapshot, const Episode& episode, const Cause& cause) {
  return {.episode = episode.id,
          .at = episode.begin - snapshot.start,
          .length = episode.length(),
          .cause = cause.group,
          .has_known_cause = cause.function || cause.excess > Duration{}};
}

Cause cause_of(const Snapshot& snapshot, const Episode& episode, const TransactionKind& kind,
               Duration median) {
  return kind.ordinary ? explain(snapshot, episode, median, *kind.ordinary)
                       : explain(snapshot, episode, median, {});
}

// Runnable time has no code to show, so any other step of at least a fifth of the episode comes first.
std::size_t main_step_of(const Episode& episode) {
  const auto step = std::ranges::max_element(episode.path, {}, [&](const PathStep& each) {
    return std::pair(each.state != Activity::Runnable && each.length() >= episode.length() / 5,
                     each.length());
  });
  return static_cast<std::size_t>(step - episode.path.begin());
}

PathView path_view_of(const std::shared_ptr<const Snapshot>& snapshot,
                      const std::shared_ptr<const Episode>& episode, Page page, const std::string& noun,
                      const Cause& cause) {
  PathView view{snapshot, episode, page, row_for(*snapshot, *episode, cause)};
  view.title = page == Page::Crash ? noun : noun + " at " + duration_text(view.row.at);
  view.cause = cause.sentence;
  view.main_step = main_step_of(*episode);
  if (page == Page::Crash && !episode->path.empty()) view.main_step = episode->path.size() - 1;
  view.notable_steps = notable_steps(*episode, page == Page::Crash);
  const auto fit_name = [&](ThreadId thread) {
    view.name_columns = std::max(view.name_columns, columns_of(thread_name(*snapshot, thread)));
  };
  for (const Lane& lane : episode->lanes) fit_name(lane.thread);
  for (const PathStep& step : episode->path) fit_name(step.thread);
  return view;
}

std::optional<PathView> find_path(const std::shared_ptr<const Snapshot>& snapshot, EpisodeId id) {
  for (const Hitch& hitch : snapshot->frames.hitches) {
    if (hitch.episode->id != id) continue;
    PathView view =
        path_view_of(snapshot, hitch.episode, Page::Hitches,
                     hitch.frames > 1 ? "the slow stretch" : "the hitch", explain(*snapshot, hitch));
    view.row.dropped = hitch.dropped;
    view.row.frames = hitch.frames;
    return view;
  }
  for (std::size_t i = 0; i < snapshot->transactions.size(); ++i) {
    const TransactionKind& kind = snapshot->transactions[i];
    const auto kept = std::ranges::find(kind.kept, id, [](const auto& episode) { return episode->id; });
    if (kept == kind.kept.end()) continue;
    const TransactionSummary summary = summarize(kind);
    PathView view = path_view_of(snapshot, *kept, Page::Transactions, shorten_name(kind.name, 32),
                                 cause_of(*snapshot, **kept, kind, summary.median));
    view.row.kind = i;
    view.row.is_slow = std::ranges::count(summary.outliers, *kept) > 0;
    return view;
  }
  const std::optional<Failure>& failure = snapshot->failure;
  if (!failure || !failure->episode || failure->episode->id != id) return std::nullopt;
  return path_view_of(snapshot, failure->episode, Page::Crash, "the way to the crash", {});
}

std::optional<PathView> picked_path(const std::shared_ptr<const Snapshot>& snapshot, const ViewState& state,
                                    const PageView& before) {
  EpisodeId id = state.query.scope.episode;
  if (state.page == Page::Crash && snapshot->failure && snapshot->failure->episode)
    id = snapshot->failure->episode->id;
  if (!id) return std::nullopt;
  if (std::optional<PathView> path = find_path(snapshot, id)) return path;
  if (before.path && before.path->episode->id == id) return before.path;
  return before.snapshot ? find_path(before.snapshot, id) : std::nullopt;
}

// The picked episode keeps a row among those from `first` on, even if it would no longer be listed.
void keep_picked_row(PageView& view, std::size_t first) {
  const EpisodeRow& picked = view.path->row;
  if (std::ranges::count(view.rows, picked.episode, &EpisodeRow::episode) > 0) return;
  const auto place = std::find_if(view.rows.begin() + static_cast<std::ptrdiff_t>(first), view.rows.end(),
                                  [&](const EpisodeRow& row) { return !row.is_slow && row.at < picked.at; });
  view.rows.insert(place, picked);
}

void list_hitches(PageView& view) {
  const std::vector<Hitch>& hitches = view.snapshot->frames.hitches;
  for (std::size_t i = hitches.size(); i-- > 0;) {
    view.rows.push_back(row_for(*view.snapshot, *hitches[i].episode, view.hitches.causes[i]));
    view.rows.back().dropped = hitches[i].dropped;
    view.rows.back().frames = hitches[i].frames;
  }
  if (view.path && view.path->page == Page::Hitches) keep_picked_row(view, 0);
}

// The slowest outliers, and then the latest of the others.
void list_transactions(PageView& view, std::size_t index) {
  const TransactionKind& kind = view.snapshot->transactions[index];
  const TransactionSummary& summary = view.summaries[index];
  const std::size_t first = view.rows.size();
  const auto add = [&](const Episode& episode, bool is_slow) {
    EpisodeRow& row = view.rows.emplace_back(
        row_for(*view.snapshot, episode, cause_of(*view.snapshot, episode, kind, summary.median)));
    row.kind = index;
    row.is_slow = is_slow;
  };
  for (std::size_t i = 0; i < std::min(kListedOutliers, summary.outliers.size()); ++i)
    add(*summary.outliers[i], true);
  const std::size_t most_rows = view.rows.size() + kListedLatest;
  for (auto kept = kind.kept.rbegin(); kept != kind.kept.rend() && view.rows.size() < most_rows; ++kept) {
    if (std::ranges::count(summary.outliers, *kept) == 0) add(**kept, false);
  }
  if (view.path && view.path->row.kind == index) keep_picked_row(view, first);
}

void list_kinds(PageView& view, std::size_t open_kind) {
  for (std::size_t i = 0; i < view.snapshot->transactions.size(); ++i) {
    view.summaries.push_back(summarize(view.snapshot->transactions[i]));
    view.rows.push_back({.kind = i});
    if (i == open_kind) list_transactions(view, i);
  }
}

}  // namespace

bool PathView::is_brief(std::size_t step) const {
  return !std::ranges::binary_search(notable_steps, step);
}

std::size_t PathView::step_beside(std::size_t step, bool forward) const {
  for (std::size_t other = step; forward ? other + 1 < episode->path.size() : other > 0;) {
    other = forward ? other + 1 : other - 1;
    if (is_brief(step) || !is_brief(other)) return other;
  }
  return step;
}

std::optional<std::size_t> PageView::picked_row(const ViewState& state) const {
  const auto found = std::ranges::find_if(rows, [&](const EpisodeRow& row) {
    return row.episode == state.query.scope.episode && (row.episode || row.kind == state.kind);
  });
  return found == rows.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - rows.begin()));
}

std::size_t PageView::picked_scene(const ViewState& state) const {
  const auto scene = std::ranges::find(scenes, state.scene, &SceneFigures::id);
  return scene == scenes.end() ? 0 : static_cast<std::size_t>(scene - scenes.begin());
}

PageView make_page_view(const std::shared_ptr<const Snapshot>& snapshot, const ViewState& state,
                        const PageView& before, HitchExplainer& explainer) {
  PageView view{.snapshot = snapshot,
                .hitches = explainer.explain_all(*snapshot),
                .path = picked_path(snapshot, state, before)};
  if (state.page == Page::Transactions) {
    list_kinds(view, state.kind);
  } else {
    list_hitches(view);
  }
  if (state.page == Page::Figures) {
    view.scenes = all_scene_figures(snapshot->frames);
    view.scenes.insert(view.scenes.begin(), {.share = 1, .figures = whole_run_figures(snapshot->frames)});
  }
  if (state.page == Page::Crash && snapshot->failure) {
    view.failing_stack = functions_of(*snapshot, snapshot->failure->stack);
    std::ranges::reverse(view.failing_stack);
  }
  return view;
}

}  // namespace rsvp::ui
