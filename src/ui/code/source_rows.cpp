#include "ui/code/source_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp::ui {
namespace {

constexpr int kCostColumns = 6;
constexpr int kLeastNoteColumns = 12;
constexpr Colour kCallsColour = theme::kCool;

// Cool hues, which leave the warm ones to the heat.
Colour token_colour(Token token) {
  switch (token) {
    case Token::Keyword:
      return {0xb9a3f0};
    case Token::Type:
      return {0x7fc4d8};
    case Token::Number:
      return {0xd9b8a0};
    case Token::String:
      return {0x93c7a0};
    case Token::Comment:
      return {0x6f7b91};
    case Token::Directive:
      return {0x8fa3cf};
    case Token::Plain:
      break;
  }
  return theme::kText;
}

Phrase without_first(Phrase phrase, int columns) {
  for (Span& span : phrase.spans) {
    const int dropped = std::clamp(columns, 0, columns_of(span.text));
    span.text.erase(0, offset_of_character(span.text, static_cast<std::size_t>(dropped)));
    columns -= dropped;
  }
  return phrase;
}

Phrase operands_phrase(std::string_view operands) {
  Phrase phrase;
  const auto is_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  while (!operands.empty()) {
    const bool in_word = is_word(operands[0]);
    const auto* end = std::ranges::find_if(operands, [&](char c) { return is_word(c) != in_word; });
    const std::string_view part(operands.begin(), end);
    Colour colour = in_word && !part.ends_with("word") && part != "byte" ? theme::kText : theme::kLabel;
    if (std::isdigit(static_cast<unsigned char>(part[0])) != 0) colour = token_colour(Token::Number);
    phrase += Phrase(std::string(part), colour);
    operands.remove_prefix(part.size());
  }
  return phrase;
}

std::string address_text(ModuleAddress address) {
  return fmt::format("{:x}", address.value);
}

// Empty if the row's line has no text. It starts at `first_column`.
Phrase source_phrase(const CodeListing& listing, const CodeRow& row, int first_column) {
  const SourceFile* source = listing.source_of(row);
  if (source == nullptr) return {};
  const std::string& line = source->text->lines[row.line - 1];
  Phrase phrase;
  source->syntax.for_each_run(row.line - 1, line, [&](std::string_view text, Token token) {
    phrase += Phrase(std::string(text), token_colour(token));
  });
  const std::size_t indent = std::min<std::size_t>(row.indent, line.find_first_not_of(' '));
  return without_first(std::move(phrase), static_cast<int>(indent) + first_column);
}

// A callee's name is shortened to keep it within `columns`.
Phrase instruction_phrase(const Instruction& instruction, int first_column, int columns) {
  const std::string mnemonic = fmt::format("{:<7} ", instruction.mnemonic);
  if (instruction.kind == Instruction::Kind::Undecoded)
    return without_first(faint(mnemonic + instruction.operands), first_column);
  Phrase phrase(mnemonic,
                token_colour(instruction.kind == Instruction::Kind::Plain ? Token::Type : Token::Keyword));
  if (!instruction.target_name.empty()) {
    phrase += figure(shorten_name(instruction.target_name, columns + first_column - phrase.columns()));
  } else if (instruction.target) {
    phrase += plain(address_text(*instruction.target)) +
              label(*instruction.target > instruction.address ? " ↓" : " ↑");
  } else {
    phrase += operands_phrase(instruction.operands);
  }
  return without_first(std::move(phrase), first_column);
}

Phrase foreign_code(Phrase phrase, std::uint8_t alpha) {
  for (Span& span : phrase.spans) span.colour = span.colour.faded(alpha);
  return phrase;
}

// The code has priority, and the note goes beside it if it fits.
void write_with_note(Canvas& canvas, const Box& row, Phrase code, const std::string& note) {
  const int space = canvas.columns(row) - code.columns() - 2;
  const bool fits = space >= std::min(kLeastNoteColumns, columns_of(note));
  canvas.spread(row, std::move(code), faint(fits ? shorten_name(note, space) : ""));
}

std::string share_cell(const Tally& tally, const Tally& total) {
  const double share = tally.share_of(total);
  if (tally == Tally{}) return "";
  return share >= 0.9995 ? "100%" : percent_text(share);
}

}  // namespace

CodeRows::CodeRows(const View& view, int columns) : view_(view), listing_(*view.code->listing) {
  hits_columns_ = columns >= 96 ? kTimeColumns : 0;
  bar_columns_ = columns >= 120 ? 8 : (columns >= 84 ? 4 : 1);
  place_columns_ =
      columns_of(listing_.host ? address_text(listing_.last_address) : std::to_string(listing_.last_line));
}

int CodeRows::bar_width(const Metrics& metrics) const {
  return (bar_columns_ == 1 ? 2 : bar_columns_ + 2) * metrics.cell;
}

void CodeRows::draw_titles(Canvas& canvas, Box row, std::size_t first_row, Phrase keys) const {
  if (hits_columns_ > 0)
    canvas.write_right(row.take_left(hits_columns_ * canvas.cell), faint(view_.profile->heading()));
  const int gap = hits_columns_ > 0 ? 1 : -1;
  canvas.write_right(row.take_left((kCostColumns + gap) * canvas.cell), faint("own"));
  canvas.write_right(row.take_left(kCostColumns * canvas.cell), faint("calls"));
  row.take_left(bar_width(canvas));
  Phrase note;
  if (const int hidden = view_.state.code.first_column; hidden > 0) {
    note = hint(Command::Left) + label(" from column " + std::to_string(hidden + 1));
  } else if (listing_.host && listing_.host != view_.detail->function) {
    const Phrase lead = faint("inlined in ");
    const std::string& host = (*view_.profile->snapshot)[listing_.host].name;
    note = lead + label(shorten_name(host, canvas.columns(row) - lead.columns()));
  } else if (listing_.is_reading) {
    note = faint("reading…");
  } else if (listing_.host && view_.state.code_has_focus()) {
    note = faint("samples may land a row late");
  } else if (first_row < listing_.rows.size() && listing_.rows[first_row].kind == CodeRow::Kind::Line) {
    // Its heading is off screen.
    note = faint(printable(file_name_of(listing_.files[listing_.rows[first_row].file.value].path)));
  }
  canvas.spread(row, std::move(note), std::move(keys));
}

void CodeRows::draw(Canvas& canvas, Box row, std::size_t index) const {
  const CodeRow& entry = listing_.rows[index];
  const Box whole = row.inset(-canvas.gap());
  const double share = entry.cost.total().share_of(listing_.total);
  const bool is_cursor = index == view_.code->cursor && view_.state.code_has_focus();
  canvas.clickable(row, Spot{.part = Part::Code, .id = listing_.key_of(entry)});
  if (is_cursor) {
    canvas.fill(whole, theme::kSelection, Role::Selected);
  } else if (entry.kind == CodeRow::Kind::Heading) {
    canvas.fill(whole, theme::kStrip, Role::Strip);
  } else if (share >= 0.01 && entry.kind != CodeRow::Kind::Rest) {
    canvas.fill(whole, theme::kHot.faded(static_cast<std::uint8_t>(std::lround(4 + 30 * std::sqrt(share)))),
                Role::Tint);
  }
  if (entry.kind == CodeRow::Kind::Heading) return draw_heading(canvas, row, entry);

  draw_costs(canvas, row, entry.cost);
  if (entry.kind == CodeRow::Kind::Rest) return canvas.write(row, faint(entry.text));
  if (entry.follows_gap) canvas.fill(Box(row).take_top(canvas.hairline()), theme::kRule);
  const bool is_instruction = entry.kind == CodeRow::Kind::Instruction;
  const bool is_target = is_instruction && listing_.decoded->lanes[entry.instruction.value].is_target;
  const Colour colour = is_target ? theme::kText : (share > 0 ? theme::kLabel : theme::kFaint);
  const Box place = row.take_left(place_columns_ * canvas.cell);
  if (entry.kind != CodeRow::Kind::Origin && entry.kind != CodeRow::Kind::InlinedLine)
    canvas.write_right(place,
                       {listing_.host ? address_text(entry.address) : std::to_string(entry.line), colour});
  const int lanes = listing_.decoded ? listing_.decoded->lane_count : 0;
  const int lane_columns = canvas.in_terminal ? lanes : (lanes + 1) / 2;
  const Box gutter = row.take_left((lanes == 0 ? 1 : 2 + lane_columns) * canvas.cell);
  if (entry.instruction && lanes > 0) draw_jumps(canvas, gutter, entry);
  draw_code(canvas, row, entry);
}

void CodeRows::draw_heading(Canvas& canvas, const Box& row, const CodeRow& heading) const {
  if (!heading.file) return canvas.write(row, label(shorten_name(heading.text, canvas.columns(row))));
  const ListedFile& file = listing_.files[heading.file.value];
  const Phrase note(file.source && file.source->text->lines.empty() ? "no text" : "", theme::kWarning);
  const std::string path = printable(file.path);
  const std::string_view name = file_name_of(path);
  const int folder_columns = std::max(0, canvas.columns(row) - note.columns() - columns_of(name) - 2);
  const std::string folder =
      keep_end(path.substr(0, path.size() - name.size()), static_cast<std::size_t>(folder_columns));
  canvas.spread(row, faint(folder) + figure(std::string(name)), note);
}

void CodeRows::draw_costs(Canvas& canvas, Box& row, const CodeCost& cost) const {
  const Box hits = row.take_left(hits_columns_ * canvas.cell);
  const Box own = row.take_left((kCostColumns + (hits_columns_ > 0 ? 1 : -1)) * canvas.cell);
  const Box calls = row.take_left(kCostColumns * canvas.cell);
  Box bar = row.take_left(bar_width(canvas));
  bar = bar.inset((bar.width - bar_columns_ * canvas.cell) / 2);
  if (cost.total() == Tally{}) return;
  const double own_share = cost.own.share_of(listing_.total);
  const double share = cost.total().share_of(listing_.total);
  if (hits_columns_ > 0) canvas.write_right(hits, label(view_.profile->text_of(cost.total())));
  canvas.write_right(own, {share_cell(cost.own, listing_.total), band_colour(own_share)});
  canvas.write_right(calls, {share_cell(cost.calls, listing_.total), band_colour(share - own_share)});
  if (bar_columns_ == 1) {
    // Too narrow for a bar, so opacity shows the share.
    const auto strength = static_cast<std::uint8_t>(std::lround(40 + 215 * std::sqrt(share)));
    return canvas.fill(bar.inset(canvas.hairline(), canvas.hairline()), band_colour(share).faded(strength),
                       Role::Tint);
  }
  canvas.bar(bar, share, kCallsColour.faded(150));
  bar.width = static_cast<int>(std::lround(own_share * bar.width));
  if (bar.width > 0) canvas.bar(bar, 1, theme::kHot);
}

void CodeRows::draw_jumps(Canvas& canvas, const Box& gutter, const CodeRow& entry) const {
  const std::vector<JumpLanes>& all = listing_.decoded->lanes;
  JumpLanes lanes = all[entry.instruction.value];
  if (entry.kind == CodeRow::Kind::Origin) lanes = {.above = lanes.above, .below = lanes.above};

  // Highlight the cursor's lane, if it runs unbroken from the cursor to this row.
  const CodeRow& cursor = listing_.rows[view_.code->cursor];
  int lit = JumpLanes::kNone;
  if (cursor.kind == CodeRow::Kind::Instruction && view_.state.code_has_focus()) {
    const JumpLanes& there = all[cursor.instruction.value];
    lit = there.leaves_by != JumpLanes::kNone ? there.leaves_by : there.arrives_by;
    const auto [from, to] = std::minmax(cursor.instruction.value, entry.instruction.value);
    for (std::size_t index = from; index < to && lit != JumpLanes::kNone; ++index) {
      if ((all[index].below >> lit & 1U) == 0) lit = JumpLanes::kNone;
    }
  }

  const int pen = canvas.hairline();
  const int tip = gutter.right() - canvas.gap();
  const auto x_of = [&](int lane) {
    return canvas.in_terminal ? tip - (lane + 2) * canvas.cell : tip - canvas.cell - lane * canvas.gap();
  };
  if (canvas.in_terminal && lanes.is_target) canvas.write_right(gutter, label("▸"));
  const auto colour_of = [&](int lane) {
    return lane == lit ? theme::kAccent : theme::kFaint.faded(static_cast<std::uint8_t>(255 - 30 * lane));
  };
  for (int lane = 0; lane < listing_.decoded->lane_count; ++lane) {
    const int top = (lanes.above >> lane & 1U) != 0 ? gutter.y : gutter.middle();
    const int bottom = (lanes.below >> lane & 1U) != 0 ? gutter.bottom() : gutter.middle();
    canvas.fill({x_of(lane), top, pen, bottom - top}, colour_of(lane), Role::VerticalLine);
  }
  for (const int lane : {int{lanes.leaves_by}, int{lanes.arrives_by}}) {
    if (lane != JumpLanes::kNone)
      canvas.fill({x_of(lane), gutter.middle(), tip - x_of(lane), pen}, colour_of(lane),
                  Role::HorizontalLine);
  }
  for (int step = 0; lanes.is_target && step < canvas.gap(); ++step) {
    canvas.fill({tip - step, gutter.middle() - step, 1, 2 * step + pen},
                lanes.arrives_by == lit && lit != JumpLanes::kNone ? theme::kAccent : theme::kLabel);
  }
}

void CodeRows::draw_code(Canvas& canvas, const Box& row, const CodeRow& entry) const {
  const int first_column = view_.state.code.first_column;
  const auto place_text = [&] {
    return printable(file_name_of(listing_.files[entry.file.value].path)) + ":" + std::to_string(entry.line);
  };
  Phrase code = source_phrase(listing_, entry, first_column);
  std::string note = entry.text;
  if (entry.kind == CodeRow::Kind::Instruction) {
    code = label(" ") + instruction_phrase(listing_.decoded->code->instructions[entry.instruction.value],
                                           first_column, canvas.columns(row) - 1);
  } else if (entry.kind == CodeRow::Kind::Origin) {
    const bool has_text = listing_.source_of(entry) != nullptr;
    for (Span& span : code.spans) span.colour = theme::kLabel;
    code = has_text ? faint(std::to_string(entry.line) + " ") + code : label(place_text());
    note = has_text ? printable(file_name_of(listing_.files[entry.file.value].path)) : "";
  } else if (entry.kind == CodeRow::Kind::InlinedLine) {
    // These lines come from many files, so the location has priority over the end of the code.
    const int columns = canvas.columns(row);
    Phrase where = faint(keep_end(place_text(), static_cast<std::size_t>(columns * 2 / 5)));
    const int space = columns - code.columns() - where.columns() - 4;
    if (space >= kLeastNoteColumns) where = label(shorten_name(note, space) + "  ") + where;
    return canvas.spread(row, code, where);
  }
  if (note.empty() && entry.cost.callee && entry.kind != CodeRow::Kind::Instruction)
    note = (*view_.profile->snapshot)[entry.cost.callee].name;
  write_with_note(canvas, row, entry.is_foreign ? foreign_code(std::move(code), 110) : std::move(code), note);
}

}  // namespace rsvp::ui
