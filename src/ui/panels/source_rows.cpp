#include "ui/panels/source_rows.h"

#include "analysis/wording.h"
#include "model/text.h"

namespace rsvp::ui {
namespace {

void draw_file_row(Canvas& canvas, const Box& row, const SourceRow& file, double share) {
  canvas.fill(row.inset(-canvas.gap()), theme::kStrip);
  const Phrase right = Phrase(file.note + " ", theme::kWarning) + label(percent_text(share));
  const std::string_view name = file_name_of(file.text);
  const std::string_view folder = std::string_view(file.text).substr(0, file.text.size() - name.size());
  const int folder_columns = std::max(0, canvas.columns(row) - right.columns() - columns_of(name) - 2);
  canvas.spread(row,
                Phrase(keep_end(folder, static_cast<std::size_t>(folder_columns)), theme::kFaint) +
                    figure(std::string(name)),
                right);
}

}  // namespace

std::size_t draw_source_rows(Canvas& canvas, Box box, const SourceListing& listing) {
  const auto room = static_cast<std::size_t>(canvas.rows(box));
  const int bar_columns = canvas.columns(box) >= 100 ? 8 : 3;
  int number_columns = 0;
  for (const SourceRow& row : listing.rows) {
    number_columns = std::max(number_columns, columns_of(std::to_string(row.line)));
  }
  if (listing.rows.empty()) canvas.write(box.take_top(canvas.row()), {"No samples.", theme::kFaint});

  bool has_text = false;
  for (std::size_t i = 0; i < std::min(room, listing.rows.size()); ++i) {
    const SourceRow& entry = listing.rows[i];
    const double share = entry.tally.share_of(listing.total);
    const bool sampled = entry.tally != Tally{};
    Box row = box.take_top(canvas.row());
    if (entry.kind == SourceRow::Kind::File) {
      draw_file_row(canvas, row, entry, share);
      has_text = entry.note.empty();
      continue;
    }
    if (sampled) {
      draw_share(canvas, row, share, bar_columns);
    } else {
      row.take_left(share_width(canvas, bar_columns));
    }
    if (entry.kind == SourceRow::Kind::Rest) {
      canvas.write(row, {entry.text, theme::kFaint});
      continue;
    }
    const SourceRow& previous = listing.rows[i - 1];
    if (has_text && previous.kind == SourceRow::Kind::Line && previous.line + 1 != entry.line) {
      canvas.fill(Box(row).take_top(canvas.hairline()), theme::kRule);
    }
    canvas.write(row, Phrase(padded(std::to_string(entry.line), number_columns) + " ",
                             sampled ? theme::kLabel : theme::kFaint) +
                          Phrase(entry.text, sampled ? band_colour(share) : theme::kFaint));
  }
  return room;
}

}  // namespace rsvp::ui
