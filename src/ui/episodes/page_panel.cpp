#include "ui/episodes/page_panel.h"

#include <cctype>

#include "analysis/wording/crash_wording.h"
#include "analysis/wording/process_wording.h"
#include "ui/episodes/lists.h"
#include "ui/episodes/navigation.h"
#include "ui/frames/figure_tables.h"

namespace rsvp::ui {
namespace {

constexpr int kWidestListColumns = 64;
constexpr int kLeastSideBySideColumns = 90;

Phrase tabs_phrase(const View& view) {
  Phrase tabs;
  for (const PageTab& tab : kPageTabs) {
    if (tab.page == Page::Crash && !view.page->snapshot->failure) continue;
    if (tab.page == Page::Processes && !view.page->snapshot->has_several_processes()) continue;
    std::string name = std::string(" ") + tab.name + "  ";
    const bool is_open = tab.page == view.state.page;
    if (is_open) std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    tabs +=
        acting(tab.command,
               hint(tab.command) +
                   (is_open ? heading(name)
                            : optional_part(tab.page == Page::Overview || tab.page == Page::Timeline ? 1 : 2,
                                            label(name.substr(0, name.size() - 1))) +
                                  label(" ")));
  }
  return tabs;
}

Phrase page_keys(const View& view) {
  const Page page = view.state.page;
  Phrase keys;
  if (page == Page::Timeline) return LanesPanel::keys(view);
  if (takes_focus(page))
    return (page == Page::Threads ? ThreadsPage::keys(view) : ProcessesPage::keys(view)) + label("  ") +
           hint(Command::Back) + optional_part(2, plain(" back"));
  if (view.state.timeline.range) keys += faint("whole run  ");
  if (page != Page::Crash) keys += hint_within(Command::PickNext, "next") + label("  ");
  if (page == Page::Hitches)
    keys += hint(Command::PickAllHitches) + optional_part(1, plain(" all")) + label("  ");
  if (view.page->path && page != Page::Figures) keys += hint_within(Command::NextStep, "step") + label("  ");
  return keys + hint(Command::Back) + optional_part(2, plain(" back"));
}

void draw_failure(Canvas& canvas, Box box, const PageView& page, Scroller& scroller) {
  const Snapshot& snapshot = *page.snapshot;
  if (!snapshot.failure) return;
  const Failure& failure = *snapshot.failure;
  const std::optional<ExitStatus>& exit = snapshot.failed_process().exit;
  const std::string signal = exit && exit->signal ? exit->signal_name : "A signal";
  draw_paragraph(canvas, box,
                 signal + (failure.inferred ? ", perhaps in " : " in ") +
                     thread_and_process_name(snapshot, failure.thread) +
                     (failure.action.empty() ? "" : ", during " + failure.action),
                 theme::kFailure);
  if (crash_reason(snapshot, failure).call != FatalCall::None)
    draw_paragraph(canvas, box, crash_text(snapshot, failure) + ".", theme::kBright);
  if (page.failing_stack.empty())
    return draw_paragraph(canvas, box, "Its stack is not known.", theme::kLabel);
  if (failure.inferred) draw_paragraph(canvas, box, "Only its last seen stack is known.", theme::kWarning);
  draw_rule(canvas, box);
  const Scroller::Range range = scroller.follow(canvas, box, std::nullopt, page.failing_stack.size());
  for (std::size_t i = range.first; i < range.end; ++i) {
    const Box row = take_row(canvas, box);
    const Function& function = snapshot[page.failing_stack[i]];
    canvas.spread(row,
                  {shorten_name(function.name, canvas.columns(row) - 2),
                   name_colour(function, i == 0 ? theme::kBright : theme::kText), i == 0},
                  optional_part(1, faint(snapshot.module_name_of(page.failing_stack[i]))));
  }
}

}  // namespace

void PagePanel::draw(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  draw_strip(canvas, box, tabs_phrase(view), page_keys(view));
  if (view.state.page == Page::Timeline) return lanes_.draw(canvas, box, view);
  if (view.state.page == Page::Threads) return threads_.draw(canvas, box, view);
  if (view.state.page == Page::Processes) return processes_.draw(canvas, box, view);
  if (view.state.page == Page::Figures && !view.page->snapshot->frames.source) {
    box.take_top(canvas.gap());
    return draw_paragraph(canvas, box, "No frames have been seen.", theme::kLabel);
  }
  const bool is_stacked = canvas.columns(box) < kLeastSideBySideColumns;
  Box list = is_stacked
                 ? box.take_top(box.height * 2 / 5)
                 : box.take_left(std::min(kWidestListColumns, canvas.columns(box) * 2 / 5) * canvas.cell);
  canvas.fill(is_stacked ? box.take_top(canvas.hairline()) : box.take_left(canvas.hairline()), theme::kRule,
              is_stacked ? Role::HorizontalLine : Role::VerticalLine);
  list.take_top(canvas.gap());
  box.take_top(canvas.gap());

  const Page page = view.state.page;
  if (page == Page::Figures) {
    draw_scene_list(canvas, list, view, list_);
    return draw_frame_figures(canvas, box, view);
  }
  if (page == Page::Hitches) draw_hitch_list(canvas, list, view, list_);
  if (page == Page::Transactions) draw_transaction_list(canvas, list, view, list_);
  if (page == Page::Crash) draw_failure(canvas, list, *view.page, failing_stack_);
  if (view.page->path) return path_.draw(canvas, box, view);
  if (page == Page::Hitches) draw_hitch_groups(canvas, box, view, causes_);
  if (page == Page::Transactions) draw_transaction_summary(canvas, box, view);
}

}  // namespace rsvp::ui
