#include "ui/panels/tree_rows.h"

#include "analysis/wording.h"
#include "model/text.h"

namespace rsvp::ui {
namespace {

// As lines rather than glyphs, so that they join from row to row at any scale. A deep tree loses its
// outermost levels, to leave room for names.
void draw_branches(Canvas& canvas, Box& row, std::string_view branches) {
  const int pen = canvas.hairline();
  const std::string kept = keep_end(branches, static_cast<std::size_t>(canvas.columns(row)) / 4 * 2);
  for (std::string_view rest = kept; !rest.empty();) {
    const DecodedCharacter mark = *decode_utf8(rest);
    rest.remove_prefix(mark.bytes);
    const Box place = row.take_left(canvas.cell);
    const int x = place.x + canvas.cell / 2;
    if (mark.code == U'…') canvas.write(place, {"…", theme::kFaint});
    if (mark.code == U'│' || mark.code == U'├') canvas.fill({x, place.y, pen, place.height}, theme::kFaint);
    if (mark.code == U'└') canvas.fill({x, place.y, pen, place.height / 2}, theme::kFaint);
    if (mark.code == U'├' || mark.code == U'└')
      canvas.fill({x, place.middle(), canvas.cell, pen}, theme::kFaint);
  }
}

Phrase node_phrase(const Snapshot& snapshot, const OutlineRow& node, double share, bool dimmed, int columns) {
  if (!node.function) return {count_text(node.hidden) + " more", theme::kFaint};
  const Function& function = snapshot[node.function];
  const Phrase more(node.cut ? " +" : "", theme::kFaint);
  Colour colour = node.function < kFirstFunction ? theme::kLabel : band_colour(share);
  if (dimmed) colour = colour.faded(185);
  return Phrase(shorten_name(function.name, columns - more.columns()), name_colour(function, colour)) + more;
}

Phrase outgoing_totals(const ProfileView& profile, const DetailView& detail) {
  return label("own ") + figure(profile.text_of(detail.self)) + label(" · descendants ") +
         figure(profile.text_of(detail.total - detail.self)) + label(" · total ") +
         figure(profile.text_of(detail.total));
}

}  // namespace

std::size_t draw_tree_rows(Canvas& canvas, const DetailPlace& place, const View& view) {
  const DetailView& detail = *view.detail;
  const bool outgoing = view.state.outgoing;
  Box box = draw_detail_frame(
      canvas, place, view,
      {.title = heading(outgoing ? "OUTGOING" : "INCOMING") +
                spare(4, label(outgoing ? "  what it calls" : "  who calls it")),
       .keys = tree_keys(view.state),
       .count = outgoing ? Phrase() : figure(view.profile->text_of(detail.self)) + label(" own")});
  if (!detail.function) return static_cast<std::size_t>(canvas.rows(box));
  if (outgoing) canvas.write(box.take_top(canvas.row()), outgoing_totals(*view.profile, detail));
  const Tally& whole = outgoing ? detail.total : detail.self;
  const int bar_columns = canvas.columns(box) >= 70 ? 8 : 4;
  const ProfileView& profile = *view.profile;
  const int count_width =
      (std::max(profile.is_timed ? kTimeColumns : 5, columns_of(profile.text_of(whole))) + 1) * canvas.cell;
  const auto write_counts = [&](Box& row, const Phrase& total, const Phrase& own) {
    canvas.write_right(row.take_right(count_width), own);
    canvas.write_right(row.take_right(count_width), total);
  };

  const Box first_row = Box(box).take_top(canvas.row());
  Box titles = box.take_top(outgoing ? canvas.row() : 0);
  if (outgoing && !detail.tree.empty()) {
    write_counts(titles, {"total", theme::kFaint}, {"own", theme::kFaint});
    canvas.write(titles.take_left(share_width(canvas, bar_columns)), {" share", theme::kFaint});
    canvas.write(titles, {"function", theme::kFaint});
  }
  const auto room = static_cast<std::size_t>(canvas.rows(box));
  if (detail.tree.empty()) {
    const char* reason = outgoing ? "No sample was taken in a call from it." : "It has no callers.";
    canvas.write(first_row, {whole == Tally{} ? "No samples." : reason, theme::kFaint});
  }

  for (std::size_t i = 0; i < std::min(room, detail.tree.size()); ++i) {
    const OutlineRow& node = detail.tree[i];
    const double share = node.total.share_of(whole);
    Box row = box.take_top(canvas.row());
    if (outgoing) write_counts(row, label(profile.text_of(node.total)), label(profile.text_of(node.self)));
    // The eye should find the places where the time divides.
    const bool only_continues = i > 0 && node.has_all_of_parent;
    if (outgoing || !only_continues) {
      draw_share(canvas, row, share, bar_columns);
    } else {
      row.take_left(share_width(canvas, bar_columns));
    }
    draw_branches(canvas, row, node.branches);
    canvas.write(row, node_phrase(*profile.snapshot, node, share, only_continues, canvas.columns(row)));
  }
  return room;
}

}  // namespace rsvp::ui
