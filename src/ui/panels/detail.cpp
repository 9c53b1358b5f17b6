#include "ui/panels/detail.h"

namespace rsvp::ui {

namespace {

void draw_tie(Canvas& canvas, const Box& selection, const Box& title) {
  const int pen = canvas.hairline();
  const int x = (selection.right() + title.x) / 2 - canvas.gap() / 2;
  const int top = std::min(selection.middle(), title.middle());
  canvas.fill({selection.right(), selection.middle(), x - selection.right(), pen}, theme::kAccent);
  canvas.fill({x, top, pen, std::abs(selection.middle() - title.middle()) + pen}, theme::kAccent);
  canvas.fill({x, title.middle(), title.x - x - canvas.gap(), pen}, theme::kAccent);
}

void draw_title(Canvas& canvas, const Box& row, const View& view, const Phrase& count) {
  const Snapshot& snapshot = *view.profile->snapshot;
  const Function& function = snapshot[view.detail->function];
  const std::string module = snapshot.module_name_of(view.detail->function);
  const int name_columns = canvas.columns(row) - count.columns() - 2;
  canvas.spread(
      row,
      Phrase(shorten_name(function.name, name_columns), name_colour(function, theme::kAccent), true) +
          spare(1, label(module.empty() || module == function.name ? "" : " in " + module)),
      count);
}

}  // namespace

Phrase tree_keys(const ViewState& state) {
  const Phrase space = label(" ") + spare(3, label(" "));
  return spare(5, hint(Command::SwitchFocus) + space) +
         acting(Command::ToggleDirection, hint(Command::ToggleDirection) +
                                              plain(state.outgoing ? " in" : " out") +
                                              spare(1, plain(state.outgoing ? "coming" : "going"))) +
         space + hint_before(Command::ToggleSource, state.code.is_open() ? "tree" : "source") + space +
         hint_within(Command::Merge, "merge");
}

Box draw_detail_frame(Canvas& canvas, const DetailPlace& place, const View& view, const DetailFrame& frame) {
  Box box = place.box;
  canvas.begin_panel(box);
  draw_strip(canvas, box, frame.title, frame.keys);
  if (view.state.focus == Focus::Detail)
    canvas.fill(Box(place.box).take_top(canvas.hairline()), theme::kAccent);
  Messages(canvas, box.width)
      .add(view.profile->warnings, frame.topic)
      .add(frame.warnings, frame.topic)
      .draw(canvas, box);
  box.take_top(canvas.gap());
  box.take_left(canvas.cell);
  box = box.inset(canvas.cell);
  if (!view.detail->function) {
    if (!view.profile->rows.empty())
      canvas.write(Box(box).take_top(canvas.row()), faint("It has samples only in the baseline."));
    return box;
  }

  const Box title = box.take_top(canvas.row());
  draw_title(canvas, title, view, frame.count);
  if (place.selection) draw_tie(canvas, *place.selection, title);
  const Function& function = (*view.profile->snapshot)[view.detail->function];
  if (function.full_name != function.name) {
    for (std::string& line :
         wrap(function.full_name, canvas.columns(box), std::max(1, canvas.rows(box) / 4))) {
      canvas.write(box.take_top(canvas.row()), label(std::move(line)));
    }
  }
  if (const Tally& merged = view.detail->merged_in; merged != Tally{}) {
    canvas.write(box.take_top(canvas.row()),
                 label("⊕ ") + figure(view.profile->text_of(merged)) + label(" of its own ") +
                     figure(view.profile->text_of(view.detail->self)) + label(" are merged in"));
  }
  box.take_top(canvas.gap());
  return box;
}

}  // namespace rsvp::ui
