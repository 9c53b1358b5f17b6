#include "ui/episodes/scope_bar.h"

#include <fmt/core.h>

#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"

namespace rsvp::ui {
namespace {

constexpr int kScopeKeyColumns = 22;

struct ScopeWords {
  std::string what;
  std::string cause;
};

std::string kept_hitches_text(const PageView& page) {
  const HitchCauses& hitches = page.hitches;
  const std::size_t kept = hitches.causes.size() - page.hidden_hitches.size();
  if (!page.hidden_hitches.empty()) return fmt::format("the hitches that are not hidden ({})", kept);
  if (!hitches.are_all_kept()) return fmt::format("the {} worst and latest hitches", kept);
  return kept == 1 ? "the one hitch" : fmt::format("the {} hitches", kept);
}

// Of the causes of all hitches, it has as many as fit in `columns`.
ScopeWords scope_words(const View& view, int columns) {
  const PageView& page = *view.page;
  const Scope& scope = view.state.query.scope;
  if (scope.kind == Scope::Kind::AllHitches) {
    ScopeWords words{kept_hitches_text(page)};
    for (const HitchGroup& group : page.hitches.groups) {
      const std::string more = (words.cause.empty() ? "" : ", ") + group_text(page.hitches, group);
      if (!words.cause.empty() && columns_of(words.what + words.cause + more) > columns) break;
      words.cause += more;
    }
    return words;
  }
  if (!page.path) return {"an episode that is no longer kept"};
  const PathView& path = *page.path;
  if (scope.kind != Scope::Kind::Step || scope.step >= path.episode->path.size())
    return {path.title, path.cause};
  const PathStep& step = path.episode->path[scope.step];
  return {fmt::format("step {} of {}", scope.step + 1, path.title),
          fmt::format("{}, {} {}", time_text(step.length()), path.thread_names.at(step.thread),
                      step_text(*path.snapshot, step))};
}

// A long cause goes on in the lines below.
struct ScopeLines {
  Phrase first;
  Phrase keys;
  std::vector<std::string> more;
};

ScopeLines scope_lines(int columns, const View& view) {
  const ScopeWords words = scope_words(view, columns - kScopeKeyColumns);
  ScopeLines lines{.first = Phrase("ONLY ", theme::kAccent, true) + heading(words.what)};
  if (view.state.page == Page::Overview || view.state.page == Page::Timeline) {
    if (view.page->path && view.state.page == Page::Overview)
      lines.keys = hint_before(Command::ShowTimeline, "timeline") + label("  ");
    if (view.page->path) lines.keys += hint_within(Command::NextStep, "steps") + label("  ");
    lines.keys += hint_before(Command::Back, "back");
  }
  const int space = columns - lines.first.columns() - lines.keys.columns() - 6;
  const std::string cause = with_short_names(words.cause, std::max(space, columns));
  const std::vector<std::string> pieces = wrap(cause, space);
  std::string_view rest = cause;
  if (!pieces.empty()) {
    lines.first += plain("  " + pieces.front());
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ', pieces.front().size())));
  }
  lines.more = wrap(rest, columns - 2, 2);
  return lines;
}

int scope_height(const Metrics& metrics, int width, const View& view) {
  if (!is_scoped(view.profile->query)) return 0;
  return metrics.strip() +
         static_cast<int>(scope_lines(width / metrics.cell, view).more.size()) * metrics.row();
}

// It gives way to a pick, whose bar takes its place.
std::vector<Phrase> stuck_lines(int columns, const View& view) {
  const std::optional<PageView::Stuck>& stuck = view.page->stuck;
  if (!stuck || is_scoped(view.state.query)) return {};
  Phrase first(with_short_names(stuck->what, columns - kScopeKeyColumns), theme::kHot, true);
  if (stuck->others > 0)
    first += optional_part(2, label(fmt::format(" ({} more open)", count_text(stuck->others))));
  return {first, plain(with_short_names("Cause: " + stuck->cause, columns - 2))};
}

std::vector<Phrase> wait_lines(int columns, const View& view) {
  if (!view.state.query.measure().has_waits || view.state.query.scope.kind == Scope::Kind::Step ||
      view.state.lanes.slice)
    return {};
  const Profile& profile = view.profile->profile;
  const WaitTotals& waits = profile.waits;
  std::vector<Phrase> items;
  const auto add = [&](Activity activity, std::string_view name, Duration time) {
    items.push_back(swatch(activity_colour(activity)) + label(std::string(name) + " ") +
                    figure(time_text(time)));
  };
  Duration off_cpu = waits.runnable;
  for (const Duration time : waits.by_kind) off_cpu += time;
  if (view.state.query.mode == Mode::Wall)
    add(Activity::Running, name_of(Activity::Running), std::max(Duration{}, profile.total.time() - off_cpu));
  add(Activity::Runnable, name_of(Activity::Runnable), waits.runnable);
  for (std::size_t kind = 0; kind < kWaitKindCount; ++kind) {
    if (waits.by_kind.at(kind) > Duration{})
      add(Activity::Waiting, name_of(static_cast<WaitKind>(kind)), waits.by_kind.at(kind));
  }

  const WaitTracing& tracing = view.profile->snapshot->waits.tracing;
  if (tracing.source == WaitTracing::Source::Polling) items.emplace_back("times are rough", theme::kWarning);
  if (tracing.thinned) items.emplace_back("stacks thinned", theme::kWarning);
  if (waits.estimated > Duration{}) {
    items.emplace_back("stacks estimated for " + time_text(waits.estimated), theme::kWarning);
  }
  items.push_back(
      hint_before(Command::ToggleIdleThreads, view.state.query.with_idle_threads
                                                  ? "idle threads shown"
                                                  : counted(waits.idle_threads, "idle thread") + " hidden"));
  return flow(items, columns - 2);
}

// They also bear on paths, which are made of waits.
Messages wait_messages(const Metrics& metrics, int width, const View& view) {
  Messages messages(metrics, width);
  if (view.state.query.measure().has_waits || view.state.page == Page::Timeline ||
      (view.page->path && view.page->path->page == view.state.page)) {
    messages.add(view.profile->warnings, Topic::Waits);
  }
  return messages;
}

}  // namespace

int scope_bar_height(const Metrics& metrics, int width, const View& view) {
  const auto wait_rows = static_cast<int>(wait_lines(width / metrics.cell, view).size());
  const auto stuck_rows = static_cast<int>(stuck_lines(width / metrics.cell, view).size());
  return scope_height(metrics, width, view) + stuck_rows * metrics.row() +
         (wait_rows > 0 ? wait_rows * metrics.row() + 2 * metrics.gap() : 0) +
         wait_messages(metrics, width, view).height();
}

void draw_scope_bar(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const Messages messages = wait_messages(canvas, box.width, view);
  Box message_rows = box.take_top(messages.height());
  messages.draw(canvas, message_rows);
  if (const std::vector<Phrase> lines = stuck_lines(canvas.columns(box), view); !lines.empty()) {
    const bool is_listed = view.state.page == Page::Transactions;
    canvas.spread(take_row(canvas, box), lines.front(),
                  is_listed ? Phrase{} : hint_before(Command::ShowTransactions, "inspect"));
    canvas.write(take_row(canvas, box), lines.back());
  }
  if (is_scoped(view.profile->query)) {
    Box bar = box.take_top(scope_height(canvas, box.width, view));
    canvas.fill(bar, theme::kSelection, Role::Selected);
    canvas.fill(Box(bar).take_top(canvas.hairline()), theme::kAccent);
    bar = bar.inset(0, (canvas.strip() - canvas.row()) / 2);
    const ScopeLines lines = scope_lines(canvas.columns(bar), view);
    canvas.spread(take_row(canvas, bar), lines.first, lines.keys);
    for (const std::string& line : lines.more) canvas.write(take_row(canvas, bar), plain(line));
  }
  canvas.fill(box.take_top(canvas.gap()).take_top(canvas.hairline()), theme::kRule);
  for (const Phrase& line : wait_lines(canvas.columns(box), view)) canvas.write(take_row(canvas, box), line);
}

}  // namespace rsvp::ui
