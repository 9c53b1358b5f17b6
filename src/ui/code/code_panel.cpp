#include "ui/code/code_panel.h"

#include <array>
#include <utility>

#include "model/warn.h"
#include "ui/code/code_view.h"
#include "ui/code/source_rows.h"
#include "ui/functions/function_phrases.h"
#include "ui/warnings/dismissal.h"

namespace rsvp::ui {
namespace {

bool shows_source(const View& view) {
  return view.state.code.shown == CodeState::Shown::Source;
}

Phrase layout_keys(const View& view) {
  if (!shows_source(view)) return {};
  constexpr std::array kLayouts{"whole", "hot lines", "by cost"};
  Phrase keys = hint(Command::SourceLayout);
  for (std::size_t layout = 0; layout < kLayouts.size(); ++layout) {
    const std::string name = std::string(" ") + kLayouts.at(layout);
    const bool is_shown = layout == static_cast<std::size_t>(view.state.code.layout);
    keys += is_shown ? plain(name) : optional_part(5, faint(name));
    if (layout + 1 < kLayouts.size()) keys += optional_part(5, faint(" ·"));
  }
  return acting(Command::SourceLayout, keys);
}

Phrase code_keys(const View& view) {
  const Phrase space = label(" ") + optional_part(4, label(" "));
  const auto key = [&](Command command, int rank, const char* words) {
    return acting(command, hint(command) + optional_part(rank, plain(words))) + space;
  };
  return key(Command::ToggleDirection, 3, view.state.outgoing ? " incoming" : " outgoing") +
         key(Command::ToggleSource, 2, shows_source(view) ? " tree" : " source") +
         key(Command::ToggleInstructions, 1, shows_source(view) ? "nstructions" : " tree") +
         hint_within(Command::Merge, "merge");
}

// The figures of the cursor's row in full, and where it leads.
void draw_cursor_line(Canvas& canvas, const Box& line, const View& view) {
  const CodeListing& listing = *view.code->listing;
  if (!view.state.code_has_focus() || listing.rows.empty()) {
    const Phrase note = shows_source(view) ? faint("calls include inlined ones")
                                           : faint("a sample may land after the slow instruction");
    return canvas.spread(line, note, hint(Command::SwitchFocus) + optional_part(2, plain(" scroll")));
  }
  const CodeRow& row = listing.rows[view.code->cursor];
  Phrase figures;
  if (row.cost.own != Tally{})
    figures += label("own ") + figure(view.profile->text_of(row.cost.own)) + label("  ");
  if (row.cost.calls != Tally{})
    figures += label("in calls ") + figure(view.profile->text_of(row.cost.calls));
  Phrase keys = hint(Command::FarLeft) + hint(Command::FarRight) + plain(" hot rows");
  if (row.cost.callee) {
    const Phrase enter = hint(Command::Enter) + label(" ");
    const int space = canvas.columns(line) - figures.columns() - enter.columns() - 2;
    keys = enter + plain(shorten_name((*view.profile->snapshot)[row.cost.callee].name, space));
  } else if (row.kind == CodeRow::Kind::Instruction) {
    const Disassembly& code = *listing.decoded->code;
    const Instruction& jump = code.instructions[row.instruction.value];
    if (jump.kind == Instruction::Kind::Jump && jump.target && instruction_at(code, *jump.target) != nullptr)
      keys = hint_before(Command::Enter, "follow the jump");
  }
  canvas.spread(line, figures, keys);
}

Box draw_code_frame(Canvas& canvas, const DetailPlace& place, const View& view) {
  const CodeListing& listing = *view.code->listing;
  std::vector<Warning> warnings;
  warnings.reserve(listing.warnings.size());
  for (const std::string& text : listing.warnings) warnings.push_back(warning("no_source", text));
  warnings = undismissed(std::move(warnings), view.state);
  const DetailFrame frame{.title = heading(shows_source(view) ? "SOURCE" : "INSTRUCTIONS"),
                          .keys = code_keys(view),
                          .count = amount_phrase(*view.profile, listing.total, "total"),
                          .topic = Topic::Source,
                          .warnings = warnings,
                          .name_rows = 1};
  return draw_detail_frame(canvas, place, view, frame);
}

}  // namespace

std::size_t CodePanel::draw(Canvas& canvas, const DetailPlace& place, const View& view) {
  const CodeListing& listing = *view.code->listing;
  Box box = draw_code_frame(canvas, place, view);
  if (!view.detail->function) return static_cast<std::size_t>(canvas.rows(box));
  if (listing.rows.empty()) {
    if (listing.total == Tally{}) canvas.write_line(box, faint("No samples."));
    return static_cast<std::size_t>(canvas.rows(box));
  }

  const CodeRows rows(view, canvas.columns(box));
  const Box titles = box.take_top(canvas.rows(box) > 3 ? canvas.row() : 0);
  // Without the focus, the foot has only hints.
  if (canvas.rows(box) > (view.state.code_has_focus() ? 4 : 10)) {
    Box foot = box.take_bottom(canvas.row() + canvas.gap());
    canvas.fill(foot.take_top(canvas.hairline()), theme::kRule);
    draw_cursor_line(canvas, foot, view);
  }

  const auto visible = static_cast<std::size_t>(canvas.rows(box));
  const std::size_t cursor = view.code->cursor;
  const bool has_grown = visible > std::exchange(visible_rows_, visible) + 1;
  if (std::exchange(recentrings_, view.code->recentrings) != view.code->recentrings || has_grown) {
    // It opens with the cursor in the middle. The scroller adds its margin to the row that it is given.
    Canvas unseen(Metrics{canvas.cell});
    scroller_ = {};
    scroller_.follow(
        unseen, box,
        std::min(listing.rows.size() - 1, cursor + visible / 2 - std::min<std::size_t>(2, visible / 3)),
        listing.rows.size());
  }
  const Box with_bar{box.x, box.y, box.width + canvas.cell, box.height};
  const auto [first, end] = scroller_.follow(canvas, with_bar, cursor, listing.rows.size());
  if (titles.height > 0) rows.draw_titles(canvas, titles, first, layout_keys(view));
  for (std::size_t index = first; index < end; ++index) rows.draw(canvas, box.take_top(canvas.row()), index);
  return visible;
}

}  // namespace rsvp::ui
