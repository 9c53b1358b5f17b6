#pragma once

#include <span>
#include <string>
#include <vector>

#include "ui/presenter/view.h"
#include "ui/toolkit/canvas.h"

// Drawing helpers that several panels share.
namespace rsvp::ui {

inline constexpr const char* kUnknownFigure = "–";

Colour band_colour(double share);
Colour name_colour(const Function& function, Colour otherwise);

Colour activity_colour(Activity activity);
Colour drop_colour(unsigned dropped, const FrameRules& rules);

// Exact, for as long as it fits seven columns.
std::string cell_count_text(std::uint64_t count);
std::string whole_percent(double share);

// A small square for a legend, and the space after it.
Phrase swatch(Colour colour);

// Padded on the left, so that a changing figure does not push its neighbours about.
std::string padded(const std::string& text, int columns);

// Cuts the strip with a panel's title off the top of `box`.
void draw_strip(Canvas& canvas, Box& box, Phrase left, Phrase right = {});

// Cuts a row off the top of `box`, and returns the space for its text.
Box take_row(Canvas& canvas, Box& box, bool selected = false);

// The same for a row that can be clicked.
Box take_row(Canvas& canvas, Box& box, bool selected, Spot spot);

// At the left of `place`.
void draw_tick_box(Canvas& canvas, const Box& place, bool is_ticked);

// A small triangle in the middle of `box`, pointing down if unfolded and to the right if not.
void draw_fold_mark(Canvas& canvas, const Box& box, bool is_unfolded, Colour colour);

// A function's name, shortened to fit, with what the search has found in it marked.
Phrase searched_name(std::string_view name, int columns, Colour colour, bool bold, std::string_view search);

// Fits a sentence by dropping the outer scopes of its C++ names, and then all their scopes.
std::string with_short_names(std::string_view sentence, int columns);

// Marks figures that are not live: "in range", "whole run", or nothing.
Phrase time_label(const View& view);
// Marks counters as those of "all processes", if there are several.
Phrase totals_label(const View& view);

// " in 100 ms", where the counters were read notably further apart than the range is long.
Phrase counted_time_label(const View& view);

// Cuts a thin line, with padding, off the top of `box`.
void draw_rule(Canvas& canvas, Box& box);

// Cuts a right-aligned cell and a gap off the left of `row`, unless `columns` is 0 or less.
void write_cell(Canvas& canvas, Box& row, int columns, Phrase phrase);
inline constexpr int kCellColumns = 9;
// Cuts a cell for each of the figures off the right of `row`.
void draw_cells(Canvas& canvas, Box& row, const std::vector<Phrase>& figures);

// Cuts as many rows as the text needs off the top of `box`.
void draw_paragraph(Canvas& canvas, Box& box, const std::string& text, Colour colour);

// Its tip is at `x` and `y`.
void draw_arrowhead(Canvas& canvas, int x, int y, bool points_down, Colour colour);

// Cuts a row's share, as a figure and a bar, off the left of `row`.
void draw_share(Canvas& canvas, Box& row, double share, int bar_columns);
int share_width(const Metrics& metrics, int bar_columns);

// Warnings and notices, wrapped to a panel's width. The key that hides the warnings follows the last of them.
class Messages {
 public:
  Messages(const Metrics& metrics, int width) : metrics_(metrics), width_(width) {}

  Messages& add(const std::string& text, Colour colour);
  Messages& add(const Warning& warning);
  Messages& add(std::span<const Warning> warnings, Topic topic);

  int height() const;

  // Cuts their space off the bottom of `box`.
  void draw(Canvas& canvas, Box& box) const;

 private:
  struct Line {
    std::string text;
    Colour colour;
    bool continues = false;
  };

  int columns() const { return width_ / metrics_.cell - 4; }
  // Whether the key's hint has no space after the last warning's text.
  bool hint_needs_a_line() const;

  Metrics metrics_;
  int width_;
  std::vector<Line> lines_;
  std::vector<Warning> warnings_;
  std::size_t last_warning_line_ = 0;
};

}  // namespace rsvp::ui
