#include "ui/panels/code_panel.h"

#include "ui/code_view.h"
#include "ui/panels/source_rows.h"

namespace rsvp::ui {

std::size_t CodePanel::draw(Canvas& canvas, const DetailPlace& place, const View& view) {
  const CodeView& code = *view.code;
  const bool has_more = code.source.total.time > view.detail->self.time;
  DetailFrame frame{
      .title = heading("SOURCE") + spare(4, label("  its hot lines")),
      .keys = tree_keys(view.state),
      .count = figure(view.profile->text_of(code.source.total)) + label(has_more ? " with inlined" : " own"),
      .topic = Topic::Source,
      .warnings = code.warnings};
  const Box box = draw_detail_frame(canvas, place, view, frame);
  if (!view.detail->function) return static_cast<std::size_t>(canvas.rows(box));
  return draw_source_rows(canvas, box, code.source);
}

}  // namespace rsvp::ui
