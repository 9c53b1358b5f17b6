#include "ui/panels/detail.h"

#include "analysis/wording.h"
#include "ui/panels/source_rows.h"
#include "ui/panels/tree_rows.h"

namespace rsvp::ui {
namespace {

void draw_detail_strip(Canvas& canvas, Box& box, const ViewState& state) {
  const char* tree_title = state.outgoing ? "OUTGOING" : "INCOMING";
  const std::size_t merges = state.query.merged.size() + state.query.merged_names.size();
  const Phrase space = label(" ") + spare(3, label(" "));
  Phrase keys = hint(Command::ToggleDirection) + Phrase(state.outgoing ? " in" : " out", theme::kText) +
                spare(1, Phrase(state.outgoing ? "coming" : "going", theme::kText)) + space +
                hint(Command::ToggleSource) + Phrase(state.source ? " tree" : " source", theme::kText) +
                space + hint_within(Command::Merge, "merge") + space +
                hint_within(Command::ClearMerges, "clear");
  if (merges > 0) keys += Phrase(" " + count_text(merges), theme::kHot) + spare(2, {" merged", theme::kHot});
  const char* tree_meaning = state.outgoing ? "  what it calls" : "  who calls it";
  draw_strip(canvas, box,
             heading(state.source ? "SOURCE" : tree_title) +
                 spare(4, label(state.source ? "  its hot lines" : tree_meaning)),
             keys);
}

void draw_tie(Canvas& canvas, const Box& selection, const Box& title) {
  const int pen = canvas.hairline();
  const int x = (selection.right() + title.x) / 2 - canvas.gap() / 2;
  const int top = std::min(selection.middle(), title.middle());
  canvas.fill({selection.right(), selection.middle(), x - selection.right(), pen}, theme::kAccent);
  canvas.fill({x, top, pen, std::abs(selection.middle() - title.middle()) + pen}, theme::kAccent);
  canvas.fill({x, title.middle(), title.x - x - canvas.gap(), pen}, theme::kAccent);
}

void draw_title(Canvas& canvas, const Box& row, const View& view) {
  const Snapshot& snapshot = *view.profile->snapshot;
  const DetailView& detail = *view.detail;
  const Function& function = snapshot[detail.function];
  const std::string module = snapshot.module_name_of(detail.function);
  Phrase count;
  if (view.state.source) {
    const bool has_more = detail.source.total.time > detail.self.time;
    count = figure(view.profile->text_of(detail.source.total)) + label(has_more ? " with inlined" : " own");
  } else if (!view.state.outgoing) {
    count = figure(view.profile->text_of(detail.self)) + label(" own");
  }
  const int name_columns = canvas.columns(row) - count.columns() - 2;
  canvas.spread(
      row,
      Phrase(shorten_name(function.name, name_columns), name_colour(function, theme::kAccent), true) +
          spare(1, label(module.empty() || module == function.name ? "" : " in " + module)),
      count);
}

Phrase outgoing_totals(const ProfileView& profile, const DetailView& detail) {
  return label("own ") + figure(profile.text_of(detail.self)) + label(" · descendants ") +
         figure(profile.text_of(detail.total - detail.self)) + label(" · total ") +
         figure(profile.text_of(detail.total));
}

}  // namespace

std::size_t draw_detail(Canvas& canvas, Box box, const View& view, const std::optional<Box>& selection) {
  canvas.begin_panel(box);
  const DetailView& detail = *view.detail;
  draw_detail_strip(canvas, box, view.state);
  Messages(canvas, box.width)
      .add(view.profile->warnings, view.state.source ? Topic::Source : Topic::Stacks)
      .add(detail.warnings, Topic::Source)
      .draw(canvas, box);
  box.take_top(canvas.gap());
  box.take_left(canvas.cell);
  box = box.inset(canvas.cell);
  if (!detail.function) return static_cast<std::size_t>(canvas.rows(box));

  const Box title = box.take_top(canvas.row());
  draw_title(canvas, title, view);
  if (selection) draw_tie(canvas, *selection, title);
  const Function& function = (*view.profile->snapshot)[detail.function];
  if (function.full_name != function.name) {
    for (std::string& line :
         wrap(function.full_name, canvas.columns(box), std::max(1, canvas.rows(box) / 4))) {
      canvas.write(box.take_top(canvas.row()), label(std::move(line)));
    }
  }
  if (view.state.outgoing && !view.state.source)
    canvas.write(box.take_top(canvas.row()), outgoing_totals(*view.profile, detail));
  box.take_top(canvas.gap());
  return view.state.source ? draw_source_rows(canvas, box, detail.source) : draw_tree_rows(canvas, box, view);
}

}  // namespace rsvp::ui
