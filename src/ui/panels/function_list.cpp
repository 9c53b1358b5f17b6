#include "ui/panels/function_list.h"

#include <fmt/core.h>

#include "analysis/wording.h"

namespace rsvp::ui {
namespace {

struct ListColumns {
  int hits = 0;
  int bar = 0;
  int module = 0;
};

ListColumns list_columns(int columns, const View& view) {
  return {.hits = view.profile->is_timed
                      ? kTimeColumns
                      : columns_of(count_text(std::max<std::uint64_t>(view.profile->query.newest.value_or(0),
                                                                      view.profile->profile.total.samples))),
          .bar = columns >= 70 ? 8 : 5,
          .module = columns >= 70 ? columns / 5 : 0};
}

void draw_column_titles(Canvas& canvas, Box row, const ListColumns& columns, bool is_timed) {
  canvas.write_right(row.take_left(columns.hits * canvas.cell), faint(is_timed ? "time" : "hits"));
  row.take_left(canvas.cell);
  canvas.write(row.take_left(share_width(canvas, columns.bar)), {"   own", theme::kFaint});
  canvas.spread(row, {"function", theme::kFaint}, {columns.module > 0 ? "module" : "", theme::kFaint});
}

void draw_band_rule(Canvas& canvas, Box row, double share_above) {
  const Phrase total = label(fmt::format(" {:.0f}%", share_above * 100)) + Phrase(" above", theme::kFaint);
  canvas.write(row.take_right(total.columns() * canvas.cell), total);
  canvas.fill({row.x, row.middle(), row.width, canvas.hairline()}, theme::kRule);
}

void draw_function_row(Canvas& canvas, Box row, const ProfileView& list, const ListRow& entry,
                       const ListColumns& columns, bool selected) {
  const Snapshot& snapshot = *list.snapshot;
  const Function& function = snapshot[entry.function];
  canvas.write_right(row.take_left(columns.hits * canvas.cell),
                     {list.text_of(entry.tally), selected ? theme::kBright : theme::kLabel});
  row.take_left(canvas.cell);
  draw_share(canvas, row, entry.share, columns.bar);

  const int module_columns = std::min(columns.module, columns_of(snapshot.module_name_of(entry.function)));
  const Phrase name(
      shorten_name(function.name, canvas.columns(row) - (module_columns > 0 ? module_columns + 2 : 0)),
      name_colour(function, selected ? theme::kBright : band_colour(entry.share)), selected);
  const Phrase module(snapshot.module_name_of(entry.function), selected ? theme::kLabel : theme::kFaint);
  canvas.spread(row, name, spare(1, cut(module, columns.module)));
}

Phrase empty_list_phrase(const View& view) {
  const Query& query = view.state.query;
  if (query.mode == Mode::Wait && query.scope.kind != Scope::Kind::Step) return label("No waits.");
  if (view.exit || view.state.frozen || is_scoped(query)) return label("No samples.");
  return label(query.threads.empty() ? "No samples yet: no thread has run."
                                     : "No samples yet from the chosen threads.");
}

Phrase mode_phrase(const Query& query) {
  if (query.scope.kind == Scope::Kind::Step) return label("  all of the step");
  Phrase phrase = label("  ") + hint(Command::NextMode);
  for (const Mode mode : {Mode::Cpu, Mode::Wait, Mode::Wall, Mode::Memory}) {
    const std::string name = " " + std::string(name_of(mode));
    phrase += mode == query.mode ? figure(name) : spare(2, faint(name));
  }
  return phrase;
}

}  // namespace

FunctionList::Drawn FunctionList::draw(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const ProfileView& list = *view.profile;
  Box strip = box.take_top(canvas.strip());
  Messages(canvas, box.width).add(list.warnings, Topic::Names).draw(canvas, box);
  const ListColumns columns = list_columns(canvas.columns(box), view);
  box.take_top(canvas.gap());
  draw_column_titles(canvas, box.take_top(canvas.row()).inset(canvas.cell), columns, list.is_timed);

  Drawn drawn{.rows = static_cast<std::size_t>(canvas.rows(box))};
  const std::size_t selected = list.row_of(view.detail->function).value_or(0);
  const Scroller::Range range = scroller_.follow(canvas, box, selected, list.rows.size());
  if (list.rows.empty())
    canvas.write(box.take_top(2 * canvas.row()).inset(canvas.cell), empty_list_phrase(view));

  double shown = 0;
  for (std::size_t i = range.first; i < range.end; ++i) {
    const ListRow& entry = list.rows[i];
    const Box row = box.take_top(canvas.row());
    if (!entry.function) {
      draw_band_rule(canvas, row.inset(canvas.cell), entry.share);
      continue;
    }
    shown += entry.share;
    if (i == selected) {
      canvas.fill(row, theme::kSelection);
      drawn.selection = row;
    }
    draw_function_row(canvas, row.inset(canvas.cell), list, entry, columns, i == selected);
  }

  const double unresolved = list.profile.unresolved.share_of(list.profile.total);
  const Phrase shares = label(range.first == 0 ? "top " : "shown ") +
                        figure(fmt::format("{:.0f}%", shown * 100)) + label(" · unresolved ") +
                        Phrase(fmt::format("{:.0f}%", unresolved * 100),
                               unresolved >= 0.005 ? theme::kUnnamed : theme::kBright);
  const Phrase filter = label(view.state.query.threads.empty() ? "" : " of chosen threads");
  draw_strip(canvas, strip,
             heading("FUNCTIONS") + spare(1, filter) + mode_phrase(view.state.query) +
                 spare(3, label("  ") + hint(Command::SelectNext) + hint(Command::SelectPrevious)) +
                 spare(4, label("  ") + hint_before(Command::ToggleFrameFunction, "as frame")),
             list.rows.empty() ? Phrase() : shares);
  return drawn;
}

}  // namespace rsvp::ui
