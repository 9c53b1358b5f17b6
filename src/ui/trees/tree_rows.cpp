#include "ui/trees/tree_rows.h"

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "ui/functions/function_phrases.h"

namespace rsvp::ui {

namespace {

constexpr int kTreeChangeColumns = 8;

// As lines rather than glyphs, so that they join from row to row at any scale. A deep tree loses its
// outermost levels, to leave space for names.
void draw_branches(Canvas& canvas, Box& row, std::string_view branches) {
  const int pen = canvas.hairline();
  const std::string kept = keep_end(branches, static_cast<std::size_t>(canvas.columns(row)) / 4 * 2);
  for (std::string_view rest = kept; !rest.empty();) {
    const DecodedCharacter mark = *decode_utf8(rest);
    rest.remove_prefix(mark.bytes);
    const Box place = row.take_left(canvas.cell);
    const int x = place.x + canvas.cell / 2;
    if (mark.code == U'…') canvas.write(place, {"…", theme::kFaint});
    if (mark.code == U'│' || mark.code == U'├')
      canvas.fill({x, place.y, pen, place.height}, theme::kFaint, Role::VerticalLine);
    if (mark.code == U'└')
      canvas.fill({x, place.y, pen, place.height / 2}, theme::kFaint, Role::VerticalLine);
    if (mark.code == U'├' || mark.code == U'└')
      canvas.fill({x, place.middle(), canvas.cell, pen}, theme::kFaint, Role::HorizontalLine);
  }
}

Phrase node_phrase(const View& view, const TreeRow& node, Colour colour, bool has_cursor, int columns) {
  if (!node.function) return {count_text(node.hidden) + " more", has_cursor ? theme::kBright : theme::kFaint};
  const Function& function = (*view.profile->snapshot)[node.function];
  if (node.function < kFirstFunction) colour = theme::kLabel;
  const Phrase mark = kernel_mark(*view.profile->snapshot, node.function);
  return searched_name(function.name, columns - mark.columns(),
                       name_colour(function, has_cursor ? theme::kBright : colour), has_cursor,
                       view.state.search) +
         mark;
}

Phrase outgoing_totals(const ProfileView& profile, const DetailView& detail) {
  return label("own ") + figure(profile.text_of(detail.self)) +
         optional_part(1, label(" · in callees ") + figure(profile.text_of(detail.total - detail.self))) +
         label(" · total ") + figure(profile.text_of(detail.total));
}

struct TreeColumns {
  int bar = 0;
  int change = 0;       // none without a baseline
  int total_width = 0;  // none for callers, and where the names need the space
  int own_width = 0;

  TreeColumns(const Canvas& canvas, const Box& box, const View& view, bool outgoing)
      : bar(canvas.columns(box) >= 70 ? 8 : 4) {
    const ProfileView& profile = *view.profile;
    if (profile.comparison) change = kTreeChangeColumns + 1;
    const int columns = canvas.columns(box) - change;
    if (!outgoing || columns < 44) return;
    own_width =
        (std::max(profile.is_timed ? kTimeColumns : 5, columns_of(profile.text_of(view.detail->total))) + 1) *
        canvas.cell;
    // The share says the same.
    if (columns >= 60) total_width = own_width;
  }

  void write_counts(Canvas& canvas, Box& row, const Phrase& total, const Phrase& own) const {
    canvas.write_right(row.take_right(own_width), own);
    canvas.write_right(row.take_right(total_width), total);
  }
};

void draw_tree_titles(Canvas& canvas, Box row, const View& view, bool outgoing) {
  const TreeColumns columns(canvas, row, view, outgoing);
  columns.write_counts(canvas, row, faint("total"), faint("own"));
  canvas.write(row.take_left(share_width(canvas, columns.bar)), faint(" share"));
  write_cell(canvas, row, columns.change - 1, faint("change"));
  canvas.write(row, view.state.trees.both ? label(outgoing ? "calls" : "called by") : faint("function"));
}

Phrase tree_keys(const ViewState& state) {
  const Phrase space = label(" ") + optional_part(3, label(" "));
  return optional_part(5, hint(Command::SwitchFocus) + space) +
         acting(Command::ToggleDirection, hint(Command::ToggleDirection) +
                                              plain(state.outgoing ? " in" : " out") +
                                              optional_part(1, plain(state.outgoing ? "coming" : "going"))) +
         space + hint_before(Command::ToggleSource, state.code.is_open() ? "tree" : "source") + space +
         hint_within(Command::Merge, "merge");
}

Phrase focused_tree_keys(const View& view) {
  const Phrase space = label(" ") + optional_part(3, label(" "));
  Phrase keys = hint(Command::Enter) + optional_part(1, plain(" go")) + space + hint(Command::Left) +
                hint(Command::Right) + optional_part(2, plain(" fold")) + space;
  const std::vector<Visit>& trail = view.state.trees.trail;
  if (trail.empty()) return keys + hint_before(Command::SwitchFocus, "list");
  return keys + hint(Command::Return) +
         optional_part(5, acting(Command::Return,
                                 plain(" " + shorten_name((*view.snapshot)[trail.back().from].name, 20))));
}

DetailFrame tree_frame(const View& view) {
  const ViewState& state = view.state;
  const DetailView& detail = *view.detail;
  DetailFrame frame{.keys = state.tree_has_focus() ? focused_tree_keys(view) : tree_keys(state)};
  if (state.trees.both) {
    frame.title = heading("CALLS") + optional_part(4, label("  in and out"));
  } else if (state.outgoing) {
    frame.title = heading("OUTGOING") + optional_part(4, label("  what it calls"));
  } else {
    frame.title = heading("INCOMING") + optional_part(4, label("  who calls it"));
  }
  if (state.trees.both || !state.outgoing) {
    frame.count =
        amount_phrase(*view.profile, detail.callers.whole, detail.callers_of_total ? "total" : "own");
  }
  return frame;
}

}  // namespace

void TreePanel::draw_tree(Canvas& canvas, Box box, const View& view, bool outgoing) {
  const TreeView& tree = view.detail->tree(outgoing);
  if (tree.rows.empty()) {
    const char* reason = outgoing ? "Nothing that it calls has samples." : "It has no callers.";
    return canvas.write_line(box, faint(tree.whole == Tally{} ? "No samples." : reason));
  }
  const TreeColumns columns(canvas, box, view, outgoing);
  const bool has_focus = view.state.tree_has_focus() && view.state.outgoing == outgoing;
  box = box.inset(-canvas.cell);
  const Scroller::Range range =
      (outgoing ? callees_ : callers_)
          .follow(canvas, box, has_focus ? view.detail->cursor : 0, tree.rows.size());
  for (std::size_t i = range.first; i < range.end; ++i) {
    const TreeRow& node = tree.rows[i];
    const double share = node.total.share_of(tree.whole);
    const bool has_cursor = has_focus && i == view.detail->cursor;
    Spot spot{Part::Tree, NodeSpot, static_cast<std::int64_t>(node.key), outgoing ? 1 : 0};
    Box row = take_row(canvas, box, has_cursor, spot);
    const bool is_active = has_cursor || canvas.is_under_pointer(row.inset(-canvas.cell));
    columns.write_counts(canvas, row, label(view.profile->text_of(node.total)),
                         label(view.profile->text_of(node.self)));
    // De-emphasise a row that has all of its parent's time, so that the branch points stand out.
    const bool only_continues = i > 0 && node.has_all_of_parent;
    const bool has_share = outgoing || !only_continues || i == range.first;
    if (has_share) {
      draw_share(canvas, row, share, columns.bar);
    } else {
      row.take_left(share_width(canvas, columns.bar));
    }
    const bool has_change =
        node.change && (has_share || node.change->before != tree.rows[i - 1].change->before);
    write_cell(canvas, row, columns.change - 1, has_change ? change_phrase(node.change) : Phrase());
    draw_branches(canvas, row, node.branches);
    const Phrase name = node_phrase(view, node, band_colour(share).faded(only_continues ? 185 : 255),
                                    has_cursor, canvas.columns(row) - 2);
    canvas.write(row.take_left(name.columns() * canvas.cell), name);
    if (!node.cut && node.function && !(node.has_children && is_active)) continue;
    const Box mark = row.take_left(2 * canvas.cell);
    spot.kind = FoldSpot;
    canvas.clickable(mark, spot);
    draw_fold_mark(canvas, mark, node.function && !node.cut, is_active ? theme::kAccent : theme::kFaint);
  }
}

std::size_t TreePanel::draw(Canvas& canvas, const DetailPlace& place, const View& view) {
  const DetailView& detail = *view.detail;
  Box box = draw_detail_frame(canvas, place, view, tree_frame(view));
  const bool outgoing = view.state.outgoing;
  if (!detail.function) return static_cast<std::size_t>(canvas.rows(box));
  if (!view.state.trees.both) {
    if (outgoing) canvas.write_line(box, outgoing_totals(*view.profile, detail));
    if ((outgoing || view.profile->comparison) && !detail.tree(outgoing).rows.empty())
      draw_tree_titles(canvas, box.take_top(canvas.row()), view, outgoing);
    draw_tree(canvas, box, view, outgoing);
    return static_cast<std::size_t>(canvas.rows(box));
  }

  // Each tree gets half the rows, plus any that the other does not need.
  const int rows = canvas.rows(box);
  const auto needed = [](const TreeView& tree) {
    return std::max(1, static_cast<int>(tree.rows.size())) + 1;
  };
  Box callers = box.take_top(
      std::min(needed(detail.callers), std::max(rows / 2, rows - needed(detail.callees))) * canvas.row());
  draw_tree_titles(canvas, callers.take_top(canvas.row()), view, false);
  draw_tree(canvas, callers, view, false);
  canvas.fill(Box(box).take_top(canvas.hairline()), theme::kRule);
  draw_tree_titles(canvas, box.take_top(canvas.row()), view, true);
  draw_tree(canvas, box, view, true);
  return static_cast<std::size_t>(rows);
}

}  // namespace rsvp::ui
