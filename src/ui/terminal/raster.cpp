#include "ui/terminal/raster.h"

#include <cstdlib>
#include <string_view>

#include "base/text.h"

namespace rsvp::ui {
namespace {

constexpr int kCellWidth = kTerminalMetrics.cell;
constexpr int kThickestLightLine = 3;

enum Arm : unsigned { LeftArm = 1, RightArm = 2, UpArm = 4, DownArm = 8 };
constexpr std::u32string_view kGlyphOfArms = U"  ──│┘└┴│┐┌┬│┤├┼";

// Rounded alike everywhere, so that boxes which do not overlap get cells which do not.
int nearest_column(int x) {
  return (x + kCellWidth / 2 - 1) / kCellWidth;
}

int nearest_row(int y) {
  return (y + kTerminalMetrics.row() / 2 - 1) / kTerminalMetrics.row();
}

int row_around(int middle) {
  return nearest_row(middle - kTerminalMetrics.row() / 2);
}

Colour blended(Colour under, Colour over) {
  const auto mix = [&](unsigned below, unsigned above) {
    return (below * (255U - over.alpha) + above * over.alpha) / 255U;
  };
  return {mix(under.red(), over.red()) << 16U | mix(under.green(), over.green()) << 8U |
          mix(under.blue(), over.blue())};
}

bool is_light(Colour colour) {
  return 3 * colour.red() + 6 * colour.green() + colour.blue() > 1700;
}

// Adjacent text shapes on one row.
struct TextRun {
  int row = 0;
  int first = 0;
  int end = 0;    // as the panel counted, a column for each character
  int limit = 0;  // the panel's edge
  std::vector<Cell> cells;
};

class Raster {
 public:
  Raster(int columns, int rows)
      : columns_(columns),
        cells_(static_cast<std::size_t>(rows), std::vector<Cell>(static_cast<std::size_t>(columns))),
        uses_(static_cast<std::size_t>(columns * rows)) {}

  void fill_background(const FillShape& fill);
  void add_text(const TextShape& text);
  void draw_foreground(const Shape& shape);
  Cells finish();

 private:
  struct Use {
    bool is_text = false;
    unsigned arms = 0;
  };

  bool holds(int column, int row) const {
    return column >= 0 && column < columns_ && row >= 0 && row < std::ssize(cells_);
  }
  Cell& at(int column, int row) { return cells_[row][column]; }
  Use& use_of(int column, int row) { return uses_[row * columns_ + column]; }
  bool is_free(int column, int row) { return holds(column, row) && !use_of(column, row).is_text; }

  void put(int column, int row, char32_t glyph, Colour colour);
  void add_arms(int column, int row, unsigned arms, Colour colour);
  void draw_track(const FillShape& fill);
  void draw_bar(const FillShape& fill);
  void draw_column(const FillShape& fill);
  void draw_across(const FillShape& fill);
  void draw_down(const FillShape& fill);
  void write(TextRun& run);

  int columns_;
  Cells cells_;
  std::vector<Use> uses_;
  std::vector<TextRun> runs_;
};

void Raster::fill_background(const FillShape& fill) {
  const int first = nearest_column(fill.box.x);
  const int end = std::max(first + 1, nearest_column(fill.box.right()));
  for (int row = nearest_row(fill.box.y); row < nearest_row(fill.box.bottom()); ++row) {
    for (int column = first; column < end && holds(column, row); ++column) {
      Cell& cell = at(column, row);
      cell.bg = blended(cell.bg, fill.colour);
      cell.role = std::max(cell.role, fill.role);
    }
  }
}

void Raster::add_text(const TextShape& text) {
  const int row = nearest_row(text.box.y);
  const int first = nearest_column(text.box.x);
  if (!holds(first, row)) return;
  if (runs_.empty() || runs_.back().row != row || runs_.back().end != first)
    runs_.push_back({row, first, first, nearest_column(text.panel.right()) - 1});
  TextRun& run = runs_.back();
  run.end = std::min(columns_, nearest_column(text.box.right()));
  for (int column = first; column < run.end; ++column) use_of(column, row).is_text = true;

  for (std::string_view rest = text.text; !rest.empty();) {
    const DecodedCharacter next = decode_utf8(rest).value_or(DecodedCharacter{.bytes = 1});
    rest.remove_prefix(next.bytes);
    const int width = glyph_width(next.code);
    if (width != 0) {
      run.cells.push_back({.glyph = width < 0 ? U'?' : next.code, .fg = text.colour, .bold = text.bold});
      if (width == 2) run.cells.push_back({.glyph = Cell::kRightHalf});
    } else if (!run.cells.empty()) {
      run.cells[run.cells.size() - (run.cells.back().glyph == Cell::kRightHalf ? 2 : 1)].accent = next.code;
    }
  }
}

// The panels count a wide character as one column. The excess takes the following blanks, or is cut off.
void Raster::write(TextRun& run) {
  const auto is_blank = [&](int column) {
    return is_free(column, run.row) && at(column, run.row).glyph == U' ';
  };
  const int wanted = run.first + static_cast<int>(run.cells.size());
  while (run.end < std::min(wanted, run.limit) && is_blank(run.end) && is_blank(run.end + 1)) ++run.end;
  if (run.end < wanted) {
    run.cells.resize(static_cast<std::size_t>(run.end - run.first));
    if (!run.cells.empty() && run.cells.back().glyph == Cell::kRightHalf) run.cells.pop_back();
    if (!run.cells.empty()) run.cells.back() = {.glyph = U'…', .fg = run.cells.back().fg};
  }
  for (int i = 0; i < std::ssize(run.cells); ++i) {
    Cell& cell = at(run.first + i, run.row);
    const Cell& wanted_cell = run.cells[i];
    cell = {wanted_cell.glyph, wanted_cell.accent, wanted_cell.fg, cell.bg, wanted_cell.bold, cell.role};
  }
}

void Raster::put(int column, int row, char32_t glyph, Colour colour) {
  if (!is_free(column, row)) return;
  at(column, row).glyph = glyph;
  at(column, row).fg = colour;
}

void Raster::add_arms(int column, int row, unsigned arms, Colour colour) {
  if (arms == 0 || !is_free(column, row)) return;
  const unsigned all = use_of(column, row).arms |= arms;
  if (all != LeftArm) put(column, row, kGlyphOfArms[all], colour);
}

// The track starts in the cell where its bar ends.
void Raster::draw_track(const FillShape& fill) {
  const int row = row_around(fill.box.middle());
  const int end = nearest_column(fill.box.right());
  for (int column = end - (fill.box.width + kCellWidth - 1) / kCellWidth; column < end; ++column) {
    if (holds(column, row) && at(column, row).role != Role::Selected)
      at(column, row).bg = blended(at(column, row).bg, fill.colour);
  }
}

void Raster::draw_bar(const FillShape& fill) {
  const int row = row_around(fill.box.middle());
  for (int done = 0; done < fill.box.width; done += kCellWidth) {
    const int column = nearest_column(fill.box.x + done);
    if (!is_free(column, row)) continue;
    // Over a full cell, the earlier bar's colour becomes the background of the partial block.
    if (Cell& cell = at(column, row); cell.glyph == U'█') cell.bg = blended(cell.bg, cell.fg);
    put(column, row, block_from_left((fill.box.width - done) * 8 / kCellWidth), fill.colour.faded(255));
  }
}

void Raster::draw_column(const FillShape& fill) {
  const int height = kTerminalMetrics.row();
  for (int done = 0; done < fill.box.height; done += height) {
    for (int column = nearest_column(fill.box.x); column < nearest_column(fill.box.right()); ++column) {
      put(column, (fill.box.bottom() - done) / height - 1,
          block_from_below((fill.box.height - done) * 8 / height), fill.colour);
    }
  }
}

void Raster::draw_across(const FillShape& fill) {
  const Box& box = fill.box;
  const int row = row_around(box.middle());
  const int first = box.x / kCellWidth;
  const int last = box.right() / kCellWidth;
  if (box.height > kThickestLightLine) {
    for (int column = nearest_column(box.x); column < nearest_column(box.right()); ++column)
      put(column, row, U'━', fill.colour);
    return;
  }
  // Skip a border between two rows. Also skip a tiny line or one through text, which would leave fragments.
  const int height = kTerminalMetrics.row();
  if (std::abs(box.y % height - height / 2) > height / 3 || 2 * box.width < kCellWidth) return;
  for (int column = first; column < last; ++column) {
    if (!is_free(column, row)) return;
  }
  for (int column = first; column <= last; ++column)
    add_arms(column, row, (column > first ? LeftArm : 0U) | (column < last ? RightArm : 0U), fill.colour);
}

void Raster::draw_down(const FillShape& fill) {
  const Box& box = fill.box;
  const int height = kTerminalMetrics.row();
  const int column = box.x / kCellWidth;
  if (box.width > 1) {
    for (int row = nearest_row(box.y); row < nearest_row(box.bottom()); ++row)
      put(column, row, U'┃', fill.colour);
    return;
  }
  for (int row = box.y / height; row * height < box.bottom(); ++row) {
    const auto arm_if_at = [&](int y, Arm arm) { return box.holds(box.x, row * height + y) ? arm : 0U; };
    add_arms(column, row, arm_if_at(height / 4, UpArm) | arm_if_at(height * 3 / 4, DownArm), fill.colour);
  }
}

void Raster::draw_foreground(const Shape& shape) {
  if (const auto* circle = std::get_if<CircleShape>(&shape)) {
    return put(static_cast<int>(circle->centre.x) / kCellWidth,
               row_around(static_cast<int>(circle->centre.y)), circle->outline > 0 ? U'○' : U'●',
               circle->colour);
  }
  const auto* fill = std::get_if<FillShape>(&shape);
  if (fill == nullptr) return;
  switch (fill->role) {
    case Role::Bar:
      return draw_bar(*fill);
    case Role::Track:
      return draw_track(*fill);
    case Role::Column:
      return draw_column(*fill);
    case Role::HorizontalLine:
      return draw_across(*fill);
    case Role::VerticalLine:
      return draw_down(*fill);
    case Role::Dot:
      return put(fill->box.x / kCellWidth, row_around(fill->box.y), U'⋮', fill->colour);
    default:
      return;
  }
}

Cells Raster::finish() {
  for (TextRun& run : runs_) write(run);
  for (std::vector<Cell>& row : cells_) {
    for (Cell& cell : row) {
      if (cell.glyph != U' ') cell.fg = is_light(cell.bg) ? theme::kBackground : blended(cell.bg, cell.fg);
    }
  }
  return std::move(cells_);
}

}  // namespace

Box terminal_area(int columns, int rows) {
  return {0, 0, columns * kCellWidth, rows * kTerminalMetrics.row()};
}

Cells rasterise(const Canvas& canvas, int columns, int rows) {
  Raster raster(columns, rows);
  for (const Shape& shape : canvas.shapes()) {
    const auto* fill = std::get_if<FillShape>(&shape);
    if (fill != nullptr && fill->role <= Role::Selected) raster.fill_background(*fill);
    if (const auto* text = std::get_if<TextShape>(&shape)) raster.add_text(*text);
  }
  for (const Shape& shape : canvas.shapes()) raster.draw_foreground(shape);
  return raster.finish();
}

}  // namespace rsvp::ui
