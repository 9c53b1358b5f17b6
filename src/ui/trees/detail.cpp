#include "ui/trees/detail.h"

#include "ui/functions/function_phrases.h"
#include "ui/functions/signature.h"

namespace rsvp::ui {

namespace {

void draw_connector(Canvas& canvas, const Box& selection, const Box& title) {
  const int pen = canvas.hairline();
  const int x = (selection.right() + title.x) / 2 - canvas.gap() / 2;
  const int top = std::min(selection.middle(), title.middle());
  canvas.fill({selection.right(), selection.middle(), x - selection.right(), pen}, theme::kAccent,
              Role::HorizontalLine);
  canvas.fill({x, top, pen, std::abs(selection.middle() - title.middle()) + pen}, theme::kAccent,
              Role::VerticalLine);
  canvas.fill({x, title.middle(), title.x - x - canvas.gap(), pen}, theme::kAccent, Role::HorizontalLine);
}

void draw_full_name(Canvas& canvas, Box& box, const Function& function, int most_rows) {
  constexpr int kRowsForEachOfName = 8;
  constexpr int kColumnsLostToABreak = 10;
  if (function.full_name == function.name) return;
  const int rows = std::clamp(canvas.rows(box) / kRowsForEachOfName, 1, most_rows);
  const int columns = canvas.columns(box);
  const std::string name =
      fit_signature(function.full_name, rows * columns - (rows - 1) * kColumnsLostToABreak);
  for (std::string& line : wrap(name, columns, rows)) canvas.write_line(box, label(std::move(line)));
}

}  // namespace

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
  const Snapshot& snapshot = *view.profile->snapshot;
  const FunctionId function = view.detail->function;
  canvas.spread(title,
                function_title(snapshot, function, canvas.columns(title) - frame.count.columns() - 2, 1),
                frame.count);
  if (place.selection) draw_connector(canvas, *place.selection, title);
  draw_full_name(canvas, box, snapshot[function], frame.name_rows);
  const Comparison* comparison = view.profile->comparison.get();
  if (const FunctionChange* change = comparison != nullptr ? comparison->change_of(function) : nullptr) {
    canvas.write_line(
        box, label("own ") + former_amount_phrase(change->self, *comparison) +
                 optional_part(1, label(" · total ") + former_amount_phrase(change->total, *comparison)));
  }
  if (const Tally& merged = view.detail->merged_in; merged != Tally{}) {
    canvas.write_line(box, label("⊕ ") + figure(view.profile->text_of(merged)) +
                               optional_part(1, label(" of its ") +
                                                    amount_phrase(*view.profile, view.detail->self, "own")) +
                               label(" came from merged functions"));
  }
  box.take_top(canvas.gap());
  return box;
}

}  // namespace rsvp::ui
