#include "ui/episodes/page_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/frames/hitch_cause.h"
#include "analysis/history/picked_episode.h"
#include "analysis/paths/path_steps.h"
#include "analysis/requests/request_rates.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "ui/presenter/view.h"
#include "ui/timeline/time_range.h"
#include "ui/toolkit/phrase.h"

namespace rsvp::ui {
namespace {

constexpr std::size_t kListedOutliers = 8;
constexpr std::size_t kListedLatest = 8;
constexpr std::size_t kListedOpen = 8;
// A notice that came and went more quickly would keep pushing the panels about.
constexpr Duration kLeastStuckAge = std::chrono::seconds(1);

EpisodeRow row_for(const Snapshot& snapshot, const Episode& episode, const Cause& cause) {
  return {.episode = episode.id,
          .at = episode.begin - snapshot.start,
          .length = episode.length(),
          .cause = cause.group,
          .has_known_cause = cause.function || cause.excess > Duration{}};
}

EpisodeRow open_row(const Snapshot& snapshot, const OpenEntry& entry, const Cause& cause) {
  EpisodeRow row = row_for(snapshot, *entry.open->episode, cause);
  row.kind = entry.kind;
  row.length = entry.open->age;
  row.is_slow = entry.is_overdue;
  row.is_open = true;
  row.began_earlier = entry.open->began_earlier;
  return row;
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
    const auto [entry, is_new] = view.thread_names.try_emplace(thread);
    if (is_new) entry->second = thread_name(*snapshot, thread, episode->thread);
    view.name_columns = std::max(view.name_columns, columns_of(entry->second));
  };
  for (const Lane& lane : episode->lanes) fit_name(lane.thread);
  for (const PathStep& step : episode->path) fit_name(step.thread);
  return view;
}

PathView open_path_view(const std::shared_ptr<const Snapshot>& snapshot, const OpenEntry& entry) {
  const TransactionKind& kind = snapshot->transactions[entry.kind];
  const OpenTransaction& open = *entry.open;
  const Cause cause = explain(*snapshot, kind, open);
  PathView view = path_view_of(snapshot, open.episode, Page::Transactions, "", cause);
  view.title = shorten_name(kind.name, 32) + ", open for " + age_text(open);
  view.row = open_row(*snapshot, entry, cause);
  view.open_stack = functions_of(*snapshot, open.stack);
  std::ranges::reverse(view.open_stack);
  return view;
}

// It was picked while it was open, and has ended since.
PathView as_last_seen(PathView view) {
  if (!std::exchange(view.row.is_open, false)) return view;
  view.title =
      fmt::format("the first {} of {}, which is no longer open", duration_text(view.episode->length()),
                  shorten_name(view.snapshot->transactions[*view.row.kind].name, 32));
  view.row.is_slow = false;
  view.open_stack.clear();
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
  for (const OpenEntry& entry : open_transactions(*snapshot)) {
    if (entry.open->episode->id == id) return open_path_view(snapshot, entry);
  }
  for (std::size_t i = 0; i < snapshot->transactions.size(); ++i) {
    const TransactionKind& kind = snapshot->transactions[i];
    const auto kept = std::ranges::find(kind.kept, id, [](const auto& episode) { return episode->id; });
    if (kept == kind.kept.end()) continue;
    const TransactionSummary summary = summarize(kind);
    PathView view = path_view_of(snapshot, *kept, Page::Transactions, shorten_name(kind.name, 32),
                                 explain(*snapshot, kind, **kept));
    view.row.kind = i;
    view.row.is_slow = std::ranges::count(summary.outliers, *kept) > 0;
    return view;
  }
  const std::optional<Failure>& failure = snapshot->failure;
  if (!failure || !failure->episode || failure->episode->id != id) return std::nullopt;
  return path_view_of(snapshot, failure->episode, Page::Crash, "the way to the crash", {});
}

PathView traced_path(const Snapshot& from, const TracedPick& pick) {
  auto snapshot = std::make_shared<Snapshot>(from);
  const auto* frame = std::get_if<ClassifiedFrame>(&pick.what);
  const PickedEpisode& picked = snapshot->picked.emplace(
      frame != nullptr ? trace_frame(from, *frame, pick.id)
                       : trace_transaction(from, std::get<FinishedTransaction>(pick.what), pick.id));
  const std::string noun = picked.kind ? shorten_name(from.transactions[*picked.kind].name, 32) : "the frame";
  PathView view = path_view_of(snapshot, picked.episode, Page::Timeline, noun, explain(from, picked));
  // Its neighbours are only milliseconds away.
  view.title = noun + " at " + moment_text(from, pick.time.after, std::chrono::milliseconds(1));
  return view;
}

std::optional<PathView> picked_path(const View& view) {
  const std::shared_ptr<const Snapshot>& snapshot = view.snapshot;
  const ViewState& state = view.state;
  const PageView& before = *view.page;
  EpisodeId id = state.query.scope.episode;
  if (state.page == Page::Crash && snapshot->failure && snapshot->failure->episode)
    id = snapshot->failure->episode->id;
  if (!id) return std::nullopt;
  if (std::optional<PathView> path = find_path(snapshot, id)) return path;
  if (before.path && before.path->episode->id == id) return as_last_seen(*before.path);
  if (const auto& traced = state.episodes.traced; traced && traced->id == id)
    return traced_path(*view.snapshot_of(traced->time), *traced);
  const std::optional<PathView> earlier = before.snapshot ? find_path(before.snapshot, id) : std::nullopt;
  return earlier ? std::optional(as_last_seen(*earlier)) : std::nullopt;
}

// The picked episode keeps a row among those from `first` on, even if it would no longer be listed.
void keep_picked_row(PageView& view, std::size_t first) {
  const EpisodeRow& picked = view.path->row;
  if (std::ranges::count(view.rows, picked.episode, &EpisodeRow::episode) > 0) return;
  const auto place = std::find_if(view.rows.begin() + static_cast<std::ptrdiff_t>(first), view.rows.end(),
                                  [&](const EpisodeRow& row) { return !row.is_slow && row.at < picked.at; });
  view.rows.insert(place, picked);
}

void list_hitches(PageView& view, const EpisodesState& state) {
  const std::vector<Hitch>& hitches = view.snapshot->frames.hitches;
  for (std::size_t i = hitches.size(); i-- > 0;) {
    if (state.hidden_causes.contains(view.hitches.causes[i].group)) continue;
    view.rows.push_back(row_for(*view.snapshot, *hitches[i].episode, view.hitches.causes[i]));
    view.rows.back().dropped = hitches[i].dropped;
    view.rows.back().frames = hitches[i].frames;
  }
  if (view.path && view.path->page == Page::Hitches) keep_picked_row(view, 0);
  if (state.longest_first)
    std::ranges::stable_sort(view.rows, std::greater{},
                             [](const EpisodeRow& row) { return row.length / row.frames; });
}

// The outliers, those of the costliest cause first, and then the latest of the others.
void list_transactions(PageView& view, std::size_t index) {
  const TransactionKind& kind = view.snapshot->transactions[index];
  const TransactionSummary& summary = view.summaries[index];
  const std::size_t first = view.rows.size();
  const auto add = [&](const Episode& episode, const Cause& cause, bool is_slow) {
    EpisodeRow& row = view.rows.emplace_back(row_for(*view.snapshot, episode, cause));
    row.kind = index;
    row.is_slow = is_slow;
  };
  view.outlier_groups = outlier_groups(*view.snapshot, kind, summary);
  view.handlers = handlers_of(*view.snapshot, kind);
  const std::size_t for_each_cause =
      kListedOutliers / std::clamp<std::size_t>(view.outlier_groups.size(), 1, 4);
  for (const OutlierGroup& group : view.outlier_groups) {
    for (std::size_t i = 0; i < std::min(for_each_cause, group.members.size()); ++i) {
      if (view.rows.size() < first + kListedOutliers)
        add(*group.members[i].episode, group.members[i].cause, true);
    }
  }
  const std::size_t most_rows = view.rows.size() + kListedLatest;
  for (auto kept = kind.kept.rbegin(); kept != kind.kept.rend() && view.rows.size() < most_rows; ++kept) {
    if (std::ranges::count(summary.outliers, *kept) == 0)
      add(**kept, explain(*view.snapshot, kind, **kept), false);
  }
  if (view.path && view.path->row.kind == index) keep_picked_row(view, first);
}

void list_open(PageView& view) {
  const Snapshot& snapshot = *view.snapshot;
  for (const OpenEntry& entry : open_transactions(snapshot)) {
    const bool is_picked = view.path && view.path->episode->id == entry.open->episode->id;
    if (view.rows.size() < kListedOpen || is_picked)
      view.rows.push_back(
          open_row(snapshot, entry, explain(snapshot, snapshot.transactions[entry.kind], *entry.open)));
  }
}

std::optional<PageView::Stuck> find_stuck(const Snapshot& snapshot) {
  const std::vector<OpenEntry> entries = open_transactions(snapshot);
  if (entries.empty() || !entries.front().is_overdue || entries.front().open->age < kLeastStuckAge)
    return std::nullopt;
  const TransactionKind& kind = snapshot.transactions[entries.front().kind];
  const OpenTransaction& open = *entries.front().open;
  std::uint64_t all = 0;
  for (const TransactionKind& each : snapshot.transactions) all += each.open_count;
  return PageView::Stuck{open_text(snapshot, kind, open), explain(snapshot, kind, open).sentence, all - 1};
}

std::optional<PageView::Served> find_served(const Snapshot& snapshot) {
  const std::vector<TransactionKind>& kinds = snapshot.transactions;
  const KindId port = main_request_kind(snapshot);
  const auto kind = port ? kinds.begin() + port.value
                         : std::ranges::find(kinds, TransactionSource::EventLoop, &TransactionKind::source);
  if (snapshot.frames.source || kind == kinds.end()) return std::nullopt;
  PageView::Served served{static_cast<std::size_t>(kind - kinds.begin()), summarize(*kind)};
  if (served.summary.outlier_count == 0 || served.summary.outliers.empty()) return served;
  // A brief one that comes right after would take the sentence away before it has been read.
  served.last_slow = std::ranges::max(served.summary.outliers, {}, [&](const auto& episode) {
    return std::pair(episode->length() * 10 >= served.summary.longest, episode->end);
  });
  served.cause = explain(snapshot, *kind, *served.last_slow).sentence;
  return served;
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

std::optional<std::size_t> PageView::latest_hitch() const {
  for (std::size_t i = snapshot->frames.hitches.size(); i-- > 0;) {
    if (std::ranges::count(hidden_hitches, snapshot->frames.hitches[i].episode->id) == 0) return i;
  }
  return std::nullopt;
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

PageView make_page_view(const View& seen, HitchExplainer& explainer) {
  const std::shared_ptr<const Snapshot>& snapshot = seen.snapshot;
  const ViewState& state = seen.state;
  PageView view{.snapshot = snapshot,
                .hitches = explainer.explain_all(*snapshot),
                .path = picked_path(seen),
                .stuck = find_stuck(*snapshot),
                .served = find_served(*snapshot)};
  for (std::size_t i = 0; i < view.hitches.causes.size(); ++i) {
    if (state.episodes.hidden_causes.contains(view.hitches.causes[i].group))
      view.hidden_hitches.push_back(snapshot->frames.hitches[i].episode->id);
  }
  std::erase_if(view.hitches.groups,
                [&](const HitchGroup& group) { return state.episodes.hidden_causes.contains(group.name); });
  if (state.page == Page::Transactions) {
    list_open(view);
    list_kinds(view, state.kind);
  } else {
    list_hitches(view, state.episodes);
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
