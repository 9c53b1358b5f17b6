#pragma once

#include "ui/code/code_view.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The columns of a listing: its costs, line numbers or addresses, jumps, and code.
class CodeRows {
 public:
  CodeRows(const View& view, int columns);

  void draw_titles(Canvas& canvas, Box row, std::size_t first_row, Phrase keys) const;
  void draw(Canvas& canvas, Box row, std::size_t index) const;

 private:
  int bar_width(const Metrics& metrics) const;
  void draw_heading(Canvas& canvas, const Box& row, const CodeRow& heading) const;
  void draw_costs(Canvas& canvas, Box& row, const CodeCost& cost) const;
  void draw_jumps(Canvas& canvas, const Box& gutter, const CodeRow& entry) const;
  void draw_code(Canvas& canvas, const Box& row, const CodeRow& entry) const;

  const View& view_;
  const CodeListing& listing_;
  int hits_columns_ = 0;
  int bar_columns_ = 0;
  int place_columns_ = 0;
};

}  // namespace rsvp::ui
